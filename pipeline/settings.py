"""Server settings, from `PARTWISE_*` environment variables. docs/settings.md lists them."""

from pathlib import Path
from typing import Literal

from platformdirs import user_cache_path
from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from pipeline.errors import InputError

PREFIX = "PARTWISE_"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True)

    #: It travels in a header, so it is printable ASCII without spaces.
    operator_token: str | None = Field(default=None, repr=False, pattern="^[!-~]+$")
    redis_url: str | None = Field(default=None, repr=False)
    broker_url: str | None = Field(default=None, repr=False)
    blob_url: str | None = None
    cache_dir: Path = Field(default_factory=lambda: user_cache_path("partwise"))
    text_features: Literal["embeddings", "tfidf"] = "embeddings"
    embedding_model: str = "Xenova/all-MiniLM-L6-v2"
    image_model: str = "timm/resnet18.a1_in1k"
    #: Long enough to read a paragraph twice, short enough that abandoned work returns soon.
    lease_seconds: int = Field(default=120, ge=1, le=86_400)
    max_upload_mb: int = Field(default=512, ge=1)
    max_unpacked_mb: int = Field(default=4096, ge=1)
    #: From one address. A panel's workers can all arrive in a minute, many through one gateway.
    joins_per_minute: int = Field(default=1200, ge=1)
    #: How many proxies stand in front, and so how far their X-Forwarded headers are believed.
    proxies: int = Field(default=0, ge=0, le=10)
    #: Reads /metrics, and nothing else.
    metrics_token: str | None = Field(default=None, repr=False, pattern="^[!-~]+$")
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @classmethod
    def load(cls) -> "Settings":
        try:
            return cls()
        except ValidationError as error:
            problem = error.errors()[0]
            name = PREFIX + str(problem["loc"][0]).upper()
            raise InputError(f"{name}: {problem['msg']}.") from None

    def require(self, name: Literal["operator_token", "redis_url", "blob_url"]) -> str:
        """A setting with no default, which `partwise up` would have supplied."""
        value: str | None = getattr(self, name)
        if not value:
            raise InputError(
                f"Set {PREFIX}{name.upper()}: it has no default outside `partwise up`."
            )
        return value
