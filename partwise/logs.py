"""Every role logs to standard error, one JSON object a line."""

import logging
from logging.config import dictConfig
from typing import Any

from pipeline.settings import Settings


def configuration(role: str, settings: Settings) -> dict[str, Any]:
    formatter = {
        "()": "pythonjsonlogger.json.JsonFormatter",
        "fmt": ["levelname", "name", "process", "message"],
        "rename_fields": {"levelname": "level", "name": "logger"},
        "static_fields": {"role": role},
        "timestamp": "time",
    }
    level = settings.log_level.upper()
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"json": formatter},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
        "root": {"handlers": ["stderr"], "level": level},
        # These would write a line for each message, download or request.
        "loggers": {
            name: {"level": "WARNING"} for name in ("celery", "httpx", "httpx2", "botocore")
        },
    }


def start(role: str, settings: Settings) -> None:
    dictConfig(configuration(role, settings))
    logging.captureWarnings(True)
