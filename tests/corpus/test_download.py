import hashlib
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import made
import pytest

from earmark.corpus.download import Download, fetch
from earmark.errors import EarmarkError


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.asked.append(self.path)
        self.server.clients.add(self.client_address)
        content = self.server.files.get(self.path, b"")
        status, headers = self.server.answer() or (200 if content else 404, {})
        self.send_response_only(status)
        for name, value in ({"Content-Length": len(content)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)
        self.close_connection = "Content-Length" in headers

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.clients, server.files = [], set(), {"/a": b"sound"}
        server.answer = lambda: None
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def waits(monkeypatch):
    """The downloader's sleeps, which are noted and not slept."""
    waits = []
    clock = SimpleNamespace(sleep=waits.append, time=lambda: 1000 + sum(waits))
    monkeypatch.setattr("earmark.corpus.download.time", clock)
    return waits


@pytest.fixture
def wanted(server, tmp_path, waits):
    return Download(
        str(tmp_path / "sub/a.wav"), hashlib.sha256(b"sound").hexdigest(), f"{server.url}/a"
    )


def test_failures_are_retried_and_finished_files_skipped(server, wanted):
    server.answer = iter([(503, {}), (200, {"Content-Length": 99}), None]).__next__
    fetch([wanted], print)
    fetch([wanted], print)
    assert Path(wanted.file).read_bytes() == b"sound"
    assert len(server.asked) == 3


@pytest.mark.parametrize(
    "answer",
    [
        (429, {"Retry-After": 3000}),
        (503, {"Retry-After": "Thu, 01 Jan 1970 01:06:40 GMT"}),
        (429, {"Retry-After": "Sun, 01 Feb 1970 00:50:00 GMT", "Date": "1 Feb 1970 00:00 GMT"}),
        (403, {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 4000}),
    ],
)
def test_a_host_is_left_alone_for_as_long_as_it_asks(server, wanted, waits, answer):
    server.answer, said = iter([answer, None]).__next__, []
    fetch([wanted], said.append)
    assert waits[0] == 3000
    assert "Waiting 3000 s" in said[-1]


@pytest.mark.parametrize(("status", "outage"), [(429, 3600), (502, 600)])
def test_a_host_that_names_no_time_is_asked_ever_more_rarely(server, wanted, waits, status, outage):
    server.answer = lambda: (status, {}) if sum(waits) < outage else None
    fetch([wanted], print)
    assert Path(wanted.file).exists()
    assert len(server.asked) < 25


def test_a_wait_of_a_day_is_left_to_the_user(server, wanted, waits):
    server.answer = lambda: (429, {"Retry-After": 86_400})
    with pytest.raises(EarmarkError, match="Try in 1440 minutes"):
        fetch([wanted], print)
    assert waits == []


def test_a_long_list_settles_to_the_rate_that_a_host_allows(server, wanted, waits):
    served = []

    def at_most_20_in_10_seconds():
        if len(served) >= 20 and sum(waits) - served[-20] < 10:
            return 429, {"Retry-After": 10}
        return served.append(sum(waits))

    server.answer = at_most_20_in_10_seconds
    fetch([wanted._replace(file=f"{wanted.file}{number}") for number in range(300)], print)
    assert len(served) == 300
    assert len(server.asked) < 310
    assert len(server.clients) < 10


def test_a_file_that_has_gone_does_not_hold_up_the_others(server, wanted):
    gone = wanted._replace(file=f"{wanted.file}.gone", url=f"{server.url}/gone")
    with pytest.raises(EarmarkError, match=r"gone \(HTTP 404\)"):
        fetch([gone, wanted], print)
    assert server.asked == ["/gone", "/a"]


def test_downloads_are_as_readable_as_any_other_new_file(wanted):
    usual = os.umask(0o027)
    try:
        fetch([wanted], print)
    finally:
        os.umask(usual)
    assert Path(wanted.file).stat().st_mode & 0o777 == 0o640


def test_a_wrong_checksum_leaves_no_file(server, wanted):
    server.files["/a"] = b"other"
    with pytest.raises(EarmarkError, match="checksum"):
        fetch([wanted], print)
    assert not list(Path(wanted.file).parent.iterdir())


def test_a_changed_file_is_reported_and_kept(wanted):
    Path(wanted.file).parent.mkdir()
    Path(wanted.file).write_bytes(b"mine")
    with pytest.raises(EarmarkError, match="differs"):
        fetch([wanted], print)
    assert Path(wanted.file).read_bytes() == b"mine"


def test_a_missing_network_is_said_clearly(server, wanted):
    server.shutdown()
    server.server_close()
    with pytest.raises(EarmarkError, match="network is missing"):
        fetch([wanted], print)


def test_a_study_downloads_once_and_then_has_nothing_to_do(server, tmp_path):
    lines = ["path,label,sha256,url"]
    for file in made.class_folders(tmp_path / "remote").glob("*/*"):
        server.files[f"/{file.name}"] = content = file.read_bytes()
        lines.append(
            f"{file.name},{file.parent.name},{hashlib.sha256(content).hexdigest()},{server.url}/{file.name}"
        )
    (tmp_path / "list.csv").write_text("\n".join(lines))
    corpora = {"c": {"path": "list.csv", "root": "$data_dir"}}
    experiments = {"e": {"corpus": "c", "systems": ["duration"]}}
    made.save_config(
        tmp_path, {"downloads": "list.csv", "corpora": corpora, "experiments": experiments}
    )
    assert "Downloading 1 of 16" in made.earmark("run", "e", cwd=tmp_path).stderr
    assert "Jobs" not in made.earmark("run", "e", cwd=tmp_path).stderr
    assert len(server.asked) == len(list((tmp_path / "data").iterdir())) == 16
