"""A client for any OpenAI-compatible endpoint, local ones included."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from agenticvision.core.errors import Cause, SampleError, UnavailableError, first_line
from agenticvision.core.settings import settings

_RETRIES = 3
_MOST_TOKENS_ABOUT_AN_IMAGE = 120
_MOST_TOKENS_IN_A_FORM = 2000

_Reply = TypeVar("_Reply", bound=BaseModel)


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
        # The key is always given, or the client would send OPENAI_API_KEY to any server.
        self._client = openai.OpenAI(
            base_url=configured.llm_url,
            api_key=configured.llm_api_key.get_secret_value() or "none",
            timeout=configured.llm_timeout,
            max_retries=_RETRIES,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), ()  # A Ray worker opens a connection of its own.

    @contextmanager
    def _explaining_failures(self) -> Iterator[None]:
        import openai

        try:
            yield
        except (openai.LengthFinishReasonError, openai.ContentFilterFinishReasonError) as error:
            raise _failure(f"the reply of {self.name} was cut off") from error
        except ValidationError as error:
            raise _failure(f"the reply of {self.name} is not in the form asked for") from error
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
        except openai.RateLimitError as error:
            raise _failure(f"{self.name} is still rate-limited after {_RETRIES} retries") from error
        except openai.APIStatusError as error:
            raise _failure(f"{self.name} answered {first_line(error)[:200]}") from error
        except (AttributeError, IndexError, TypeError, ValueError) as error:
            raise _failure(f"the reply of {self.name} is not a chat completion") from error


class LanguageModel(_Model):
    """Answers in a given form."""

    def __init__(self) -> None:
        super().__init__(settings().llm_model, "language model", "AGV_LLM_MODEL")

    def ask(self, question: str, form: type[_Reply], instructions: str | None = None) -> _Reply:
        messages: Any = [{"role": "user", "content": question}]
        if instructions:
            messages.insert(0, {"role": "system", "content": instructions})

        with self._explaining_failures():
            reply = self._client.chat.completions.parse(
                model=self.name,
                messages=messages,
                response_format=form,
                max_tokens=_MOST_TOKENS_IN_A_FORM,
                temperature=0,
            )
            answer = reply.choices[0].message.parsed

        if answer is None:
            raise _failure(f"{self.name} gave no answer")
        return answer


class VisionModel(_Model):
    """Answers questions about an image."""

    def __init__(self) -> None:
        super().__init__(settings().vision_model, "vision-language model", "AGV_VISION_MODEL")

    def ask(self, jpeg: bytes, question: str) -> str:
        picture = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
        content: Any = [
            {"type": "image_url", "image_url": {"url": picture}},
            {"type": "text", "text": question},
        ]

        with self._explaining_failures():
            reply = self._client.chat.completions.create(
                model=self.name,
                messages=[{"role": "user", "content": content}],
                temperature=0,
                max_tokens=_MOST_TOKENS_ABOUT_AN_IMAGE,
            )
            return (reply.choices[0].message.content or "").strip()


def _failure(reason: str) -> SampleError:
    return SampleError(reason, Cause.FAILED)
