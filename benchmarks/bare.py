"""The ceiling for throughput.py: Flask, and one Lua script that appends an answer and counts it.

python benchmarks/bare.py REDIS_URL PORT
"""

import sys
from typing import Any

import redis
from flask import Flask, request
from granian import Granian
from granian.constants import Interfaces

from partwise.roles import WEB_THREADS

SCRIPT = (
    "redis.call('XADD', 'bare:log', '*', 'answer', ARGV[1]) return redis.call('INCR', 'bare:count')"
)
TASK = {"kind": "part", "example": "x0", "part": 0, "label": "label 0"}


def create_app() -> Flask:
    app, script = Flask(__name__), redis.Redis.from_url(sys.argv[1]).register_script(SCRIPT)

    @app.post("/api/v1/<path:route>")
    def anything(route: str) -> dict[str, Any]:
        number = script(args=[request.get_json().get("answer", "")])
        return {"token": "", "accepted": True, "task": {"id": str(number), **TASK}}

    return app


if __name__ == "__main__":
    options = {"interface": Interfaces.WSGI, "blocking_threads": WEB_THREADS, "log_enabled": False}
    Granian("bare", port=int(sys.argv[2]), **options).serve(
        target_loader=create_app, wrap_loader=False
    )
