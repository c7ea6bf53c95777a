"""Schemathesis against the OpenAPI description: whatever is sent, no 500."""

import os

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode

from tests.support import TOKEN, plain

#: Raise it for a longer search.
EXAMPLES = int(os.environ.get("SCHEMA_EXAMPLES", "8"))


def test_no_request_gives_a_server_error(operator):
    schema = schemathesis.openapi.from_wsgi("/api/v1/openapi.json", operator.app)
    operations = [found.ok() for found in schema.get_all_operations()]
    project = operator.running(plain(6, 2), strategy="default")
    worker, codes = project.join("ada"), set()
    known = {"project_id": project.id, "task_id": worker.take()["id"]}
    operator.app.testing = True  # A failure then shows its traceback.

    for operation in operations:
        modes = (operation.as_strategy(generation_mode=mode) for mode in GenerationMode)

        @settings(
            max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
        )
        @given(st.one_of(*modes))
        def send(case):
            for name in known.keys() & (case.path_parameters or {}).keys():
                case.path_parameters[name] = known[name]
            token = worker.token if case.path.startswith("/tasks") else TOKEN
            reply = case.call(headers={"Authorization": f"Bearer {token}"})
            codes.add(reply.status_code)
            assert reply.status_code < 500, case.as_curl_command()

        send()
    assert {200, 400, 404} <= codes
