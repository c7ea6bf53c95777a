import os
import signal
import socket

import pytest

from partwise import ApiError
from partwise.launcher import free_port
from tests.live.running import group_members, partwise, up
from tests.support import TOKEN, plain, until


def one_line(result):
    assert (result.returncode, result.stderr.count("\n")) == (1, 1), result.stderr
    return result.stderr


def test_up_leaves_nothing_behind_and_resumes_however_it_was_stopped(tmp_path):
    folder, port = tmp_path / ("a long name é " * 9), free_port()
    with up(folder, port, token="") as first:
        project = first.running(plain(9))
        worker = first.operator.join(project["invite"], "ada")
        held = worker.answer(worker.next_task()["task"]["id"], "yes")["task"]
        assert len(group_members(first.process.pid)) > 5
        first.process.terminate()
        assert (first.process.wait(), group_members(first.process.pid)) == (0, [])
    assert (folder / "operator-token").stat().st_mode & 0o777 == 0o600

    with up(folder, port, token="") as second:
        assert second.banner == first.banner
        assert worker.next_task()["task"]["id"] == held["id"]
        worker.answer(held["id"], "no")
        worker.close()
        second.process.kill()  # Its children go on, until the next start ends them.
        second.process.wait()
        with up(folder, port, token="") as third:
            assert group_members(second.process.pid) == []
            now = third.current(project["id"])
            assert (now["answers"], now["spent"], now["labels"][0]["model_version"]) == (
                2,
                "0.02",
                1,
            )
            os.killpg(third.process.pid, signal.SIGINT)  # As Ctrl-C does.
            assert (third.process.wait(), group_members(third.process.pid)) == (0, [])


def test_children_that_die_are_restarted_and_no_answer_is_lost(tmp_path):
    def answers():
        try:
            return server.operator.project(project["id"])["answers"]
        except ApiError:
            return None

    with up(tmp_path) as server:
        project = server.running(plain(9))
        with server.operator.join(project["invite"], "ada") as worker:
            held = worker.answer(worker.next_task()["task"]["id"], "yes")["task"]
            victims = [server.child(word) for word in ("redis", "--queue=train", "partwise web")]
            orphans = [orphan for victim in victims for orphan in victim.children()]
            for victim in victims:
                victim.kill()
            until(lambda: not set(orphans) & set(group_members(server.process.pid)))
            assert until(answers) == 1
            worker.answer(held["id"], "no")
        assert server.current(project["id"])["labels"][0]["model_version"] == 1


def test_a_chosen_token_is_neither_printed_nor_stored(server):
    assert TOKEN not in server.banner
    assert not (server.folder / "operator-token").exists()


def test_a_busy_port_gets_one_line(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        assert f"port {port}" in one_line(partwise("up", "--data", tmp_path, "--port", port))


def test_another_partwises_port_or_folder_gets_one_line(server, tmp_path):
    assert "--port" in one_line(partwise("up", "--data", tmp_path, "--port", server.port))
    again = partwise("up", "--data", server.folder, "--port", free_port())
    assert "already running" in one_line(again)
    assert isinstance(server.operator.projects(), list)


def test_a_missing_redis_gets_one_line_with_the_command(tmp_path):
    (tmp_path / "brew").touch(mode=0o755)
    bare = dict.fromkeys(("PATH", "HOME", "XDG_DATA_HOME"), str(tmp_path))
    result = partwise("up", "--data", tmp_path / "data", "--port", free_port(), **bare)
    assert "run `brew install redis`, or add --install-redis" in one_line(result)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PARTWISE_REDIS_URL", "unix:///nonexistent/redis.sock"),
        ("PARTWISE_REDIS_URL", "nonsense"),
        ("PARTWISE_BLOB_URL", "nonsense://x"),
        ("PARTWISE_LEASE_SECONDS", "soon"),
        ("PARTWISE_OPERATOR_TOKEN", "not ascii é"),
    ],
)
def test_a_wrong_setting_gets_one_line(tmp_path, name, value):
    assert name in one_line(
        partwise("up", "--data", tmp_path, "--port", free_port(), **{name: value})
    )
