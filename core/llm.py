"""A client for any OpenAI-compatible endpoint, local ones included."""

import base64
import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from http import HTTPStatus
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel, ValidationError

from agenticvision.core.errors import Cause, SampleError, UnavailableError, first_line
from agenticvision.core.settings import settings

if TYPE_CHECKING:
    import httpx2
    from openai.types.chat import ChatCompletion

MOST_TOKENS_IN_A_FORM = 800

_MOST_TOKENS_ABOUT_AN_IMAGE = 120
# Only a model that needs so many gets them, since services count a limit against the rate limit.
_MOST_TOKENS_WITH_THOUGHTS = 12_000
_RETRIES = 3
_LONGEST_QUOTE = 200

# Some chat templates write the opening tag themselves, so that a reply has only the closing one.
_THOUGHT = re.compile(r"\A(?!\s*\{).*?(</think(ing)?>|</thought>|\[/THINK\])", re.DOTALL)
_UNFINISHED_THOUGHT = re.compile(r"\A\s*(<think(ing)?>|<thought>|\[THINK\]).*", re.DOTALL)
_CODE_FENCE = re.compile(r"\A```(json)?|```\Z")

Message = dict[str, Any]
Schema = dict[str, Any]
_Reply = TypeVar("_Reply", bound=BaseModel)


@dataclass
class _Dialect:
    """What a model has shown itself to need. Its name cannot tell, since anyone may choose that.

    Attributes:
        limit_name: Ollama knows only `max_tokens`, which OpenAI's reasoning models refuse.
        takes_temperature: Those models also refuse any temperature but their own.
        thinks: Its thoughts count against the limit, so it needs a higher one.
    """

    limit_name: str = "max_tokens"
    takes_temperature: bool = True
    thinks: bool = False

    def options(self, most_tokens: int) -> dict[str, Any]:
        temperature = {"temperature": 0} if self.takes_temperature else {}
        if self.thinks:
            most_tokens = max(most_tokens, _MOST_TOKENS_WITH_THOUGHTS)
        return {self.limit_name: most_tokens, **temperature}

    def adapt_to(self, complaint: str, sent: dict[str, Any]) -> bool:
        """Returns whether the server complained of an option that we can do without."""
        if "max_tokens" in sent and "max_completion_tokens" in complaint:
            self.limit_name = "max_completion_tokens"
            self.thinks = True
            return True
        if "temperature" in sent and "temperature" in complaint:
            self.takes_temperature = False
            return True
        return False


@cache
def _dialect_of(url: str, model: str) -> _Dialect:
    """It is kept for as long as the process lives, so that each lesson costs one request."""
    return _Dialect()


class _Model:
    """One model at the endpoint. It can be used from several threads at once.

    Its calls raise `SampleError` for what may pass, and `UnavailableError` for what will not.
    """

    def __init__(self, name: str | None, what: str, setting: str) -> None:
        configured = settings()
        if not (configured.llm_url and name):
            raise UnavailableError(
                f"No {what} is set up; set AGV_LLM_URL to an OpenAI-compatible "
                f"endpoint, and {setting} to the name of a model that it serves."
            )

        import openai

        self.name = name
        self._setting = setting
        self._dialect = _dialect_of(configured.llm_url, name)
        # The key is always given, or the client would send OPENAI_API_KEY to any server.
        self._client = openai.OpenAI(
            base_url=configured.llm_url,
            api_key=configured.llm_api_key.get_secret_value() or "none",
            timeout=configured.llm_timeout,
            max_retries=_RETRIES,
            http_client=openai.DefaultHttpxClient(event_hooks={"response": [_forbid_vain_retries]}),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), ()  # A Ray worker opens a connection of its own.

    def _answer(
        self,
        request: dict[str, Any],
        most_tokens: int,
        is_enough: Callable[[str], bool] = lambda _: False,
    ) -> str:
        """Returns the reply without the model's thoughts.

        Args:
            request: The messages, and the form of the reply if it has one.
            most_tokens: The length of the longest answer, without thoughts.
            is_enough: Says whether the start of an answer that was cut off will do.
        """
        limits = [most_tokens, _MOST_TOKENS_WITH_THOUGHTS]
        if self._dialect.thinks:
            del limits[0]

        for limit in limits:
            with self._explaining_failures():
                choice = self._send(request, limit).choices[0]
                text = _without_thoughts(choice.message.content or "")
                refusal = choice.message.refusal

            if refusal:
                raise _failure(f"{self.name} refused to answer: {refusal[:_LONGEST_QUOTE]}")
            if choice.finish_reason == "content_filter":
                raise _failure(f"the content filter of {self.name} held its reply back")
            if choice.finish_reason != "length" or is_enough(text):
                self._dialect.thinks |= limit > most_tokens
                return text
        raise _failure(f"the reply of {self.name} was cut off; its context may be too short")

    def _send(self, request: dict[str, Any], most_tokens: int) -> "ChatCompletion":
        import openai

        options = self._dialect.options(most_tokens)
        try:
            reply: ChatCompletion = self._client.chat.completions.create(
                model=self.name, **request, **options
            )
        except openai.BadRequestError as error:
            if not self._dialect.adapt_to(error.message, options):
                raise
            return self._send(request, most_tokens)
        return reply

    @contextmanager
    def _explaining_failures(self) -> Iterator[None]:
        import openai

        try:
            yield
        except openai.APITimeoutError as error:
            raise _failure(f"{self.name} did not answer within AGV_LLM_TIMEOUT") from error
        except openai.APIConnectionError as error:
            raise UnavailableError("Nothing answers at AGV_LLM_URL; is the server up?") from error
        except (openai.AuthenticationError, openai.PermissionDeniedError):
            # The server's message may quote the key.
            raise UnavailableError("The endpoint refused the key; check AGV_LLM_API_KEY.") from None
        except openai.NotFoundError as error:
            raise UnavailableError(
                f"The endpoint has no model {self.name}; check AGV_LLM_URL and {self._setting}."
            ) from error
        except openai.APIStatusError as error:
            if _is_out_of_quota(error.response):
                raise UnavailableError(
                    f"The quota for {self.name} is used up; check the account's plan and billing."
                ) from error
            if isinstance(error, openai.RateLimitError):
                reason = f"is still rate-limited after {_RETRIES} retries"
            else:
                reason = f"answered {first_line(error)[:_LONGEST_QUOTE]}"
            raise _failure(f"{self.name} {reason}") from error
        except (AttributeError, IndexError, TypeError, ValueError) as error:
            raise _failure(f"the reply of {self.name} is not a chat completion") from error


class LanguageModel(_Model):
    """Answers in a given form."""

    def __init__(self) -> None:
        super().__init__(settings().llm_model, "language model", "AGV_LLM_MODEL")

    def ask(self, question: str, form: type[_Reply], instructions: str | None = None) -> _Reply:
        messages = [{"role": "user", "content": question}]
        if instructions:
            messages.insert(0, {"role": "system", "content": instructions})

        try:
            return form.model_validate_json(self.continue_chat(messages, schema_of(form)))
        except ValidationError as error:
            raise _failure(f"the reply of {self.name} is not in the form asked for") from error

    def continue_chat(self, messages: list[Message], schema: Schema | None) -> str:
        """Returns the model's next message. Given a strict schema, the server should keep to it."""
        request: dict[str, Any] = {"messages": messages}
        if schema:
            json_schema = {"name": "reply", "strict": True, "schema": schema}
            request["response_format"] = {"type": "json_schema", "json_schema": json_schema}

        text = self._answer(request, MOST_TOKENS_IN_A_FORM)
        if not text:
            raise _failure(f"{self.name} gave no answer")
        return _CODE_FENCE.sub("", text) if schema else text


class VisionModel(_Model):
    """Answers questions about an image."""

    def __init__(self) -> None:
        super().__init__(settings().vision_model, "vision-language model", "AGV_VISION_MODEL")

    def ask(self, jpeg: bytes, question: str, is_enough: Callable[[str], bool]) -> str:
        """`is_enough` says whether the start of an answer that was cut off will do."""
        picture = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
        content = [
            {"type": "image_url", "image_url": {"url": picture}},
            {"type": "text", "text": question},
        ]
        request = {"messages": [{"role": "user", "content": content}]}
        return self._answer(request, _MOST_TOKENS_ABOUT_AN_IMAGE, is_enough)


def schema_of(form: type[BaseModel]) -> Schema:
    """Returns a form's JSON Schema, in the strict subset that OpenAI's structured output takes."""
    import openai

    schema = openai.pydantic_function_tool(form)["function"]["parameters"]
    # Pydantic's titles only repeat the names, and would cost tokens.
    return dict(json.loads(json.dumps(schema), object_hook=_without_title))


def _without_title(part: Schema) -> Schema:
    return {key: value for key, value in part.items() if key != "title" or isinstance(value, dict)}


def _without_thoughts(text: str) -> str:
    return _UNFINISHED_THOUGHT.sub("", _THOUGHT.sub("", text)).strip()


def _is_out_of_quota(response: "httpx2.Response") -> bool:
    """OpenAI gives it the status of a rate limit, though no wait will help."""
    if response.status_code == HTTPStatus.TOO_MANY_REQUESTS:
        return any(words in response.read() for words in (b"insufficient_quota", b"usage limit"))
    return response.status_code == HTTPStatus.PAYMENT_REQUIRED


def _forbid_vain_retries(response: "httpx2.Response") -> None:
    if _is_out_of_quota(response):
        response.headers["x-should-retry"] = "false"  # The client obeys this header.


def _failure(reason: str) -> SampleError:
    return SampleError(reason, Cause.FAILED)
