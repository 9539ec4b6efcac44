"""A client for any OpenAI-compatible endpoint, local ones included."""

import base64
from typing import Any

from agenticvision.core.errors import AgenticVisionError, SampleError, first_line
from agenticvision.core.settings import settings

_RETRIES = 3
_LONGEST_REPLY = 120  # Tokens.


class VisionModel:
    """Answers questions about an image. It can be used from several threads at once."""

    def __init__(self) -> None:
        configured = settings()
        if not (configured.llm_url and configured.vision_model):
            raise AgenticVisionError(
                "No vision-language model is set up; set AGV_LLM_URL to an OpenAI-compatible "
                "endpoint, and AGV_VISION_MODEL to the name of a model that it serves."
            )
        import openai

        self.name = configured.vision_model
        # The key is always given, or the client would send OPENAI_API_KEY to any server.
        self._client = openai.OpenAI(
            base_url=configured.llm_url,
            api_key=configured.llm_api_key.get_secret_value() or "none",
            timeout=configured.llm_timeout,
            max_retries=_RETRIES,
        )

    def ask(self, jpeg: bytes, question: str) -> str:
        """Raises `SampleError` for what may pass, and `AgenticVisionError` for what will not."""
        import openai

        picture = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
        content: Any = [
            {"type": "image_url", "image_url": {"url": picture}},
            {"type": "text", "text": question},
        ]
        try:
            reply = self._client.chat.completions.create(
                model=self.name,
                messages=[{"role": "user", "content": content}],
                temperature=0,
                max_tokens=_LONGEST_REPLY,
            )
            return (reply.choices[0].message.content or "").strip()
        except openai.APITimeoutError as error:
            raise SampleError(f"{self.name} did not answer within AGV_LLM_TIMEOUT") from error
        except openai.APIConnectionError as error:
            raise AgenticVisionError("Nothing answers at AGV_LLM_URL; is the server up?") from error
        except (openai.AuthenticationError, openai.PermissionDeniedError):
            # The server's message may quote the key.
            raise AgenticVisionError(
                "The endpoint refused the key; check AGV_LLM_API_KEY."
            ) from None
        except openai.NotFoundError as error:
            raise AgenticVisionError(
                f"The endpoint has no model {self.name}; check AGV_LLM_URL and AGV_VISION_MODEL."
            ) from error
        except openai.RateLimitError as error:
            raise SampleError(
                f"{self.name} is still rate-limited after {_RETRIES} retries"
            ) from error
        except openai.APIStatusError as error:
            raise SampleError(f"{self.name} answered {first_line(error)[:200]}") from error
        except (AttributeError, IndexError, TypeError, ValueError) as error:
            raise SampleError(f"the reply of {self.name} is not a chat completion") from error
