"""Cameras, brokers and web servers on loopback, and a `watch` to point at them."""

import json
import os
import shutil
import socket
import subprocess
import threading
import time
from contextlib import AbstractContextManager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av
import made
import numpy as np
import paho.mqtt.client as mqtt
import pytest


def until(condition, seconds=60):
    """Only a hang takes this long."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def pcm(signal):
    return (np.clip(signal, -1, 0.999) * 2**15).astype("<i2").tobytes()


class Server(AbstractContextManager):
    def __init__(self, name, config_file, config, *flags):
        if not (program := shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")):
            pytest.skip(f"needs {name}")
        self.port = free_port()
        config_file.write_text(config.replace("PORT", str(self.port)))
        self._command = [program, *flags, config_file]
        self.start()

    def start(self):
        quiet = subprocess.DEVNULL
        self.process = subprocess.Popen(self._command, stdout=quiet, stderr=quiet)
        until(self._answers)

    def _answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __exit__(self, *_):
        self.kill()


def mediamtx(folder, password):
    reader = {"user": "me", "pass": password, "permissions": [{"action": "read"}]}
    config = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False) | {
        "rtspAddress": "127.0.0.1:PORT",
        "rtspTransports": ["tcp"],
        "authInternalUsers": [reader, {"user": "any", "permissions": [{"action": "publish"}]}],
        "paths": {"all_others": {}},
    }
    return Server("mediamtx", folder / "mediamtx.yml", json.dumps(config))


def mosquitto(folder):
    config = "listener PORT 127.0.0.1\nallow_anonymous true\n"
    return Server("mosquitto", folder / "mosquitto.conf", config, "-c")


class Subscriber(list):
    def __init__(self, port, topic):
        self.client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
        self.client.on_message = lambda _, __, message: self.append(json.loads(message.payload))
        self.client.connect("127.0.0.1", port)
        self.client.subscribe(topic, 1)
        self.client.loop_start()


class Camera(AbstractContextManager):
    """Publishes `background`, looped, in real time, and any sound that it is told to play."""

    def __init__(self, url, background, codec="aac", rate=made.RATE):
        self._url, self._background, self._codec, self._rate = url, background, codec, rate
        self._sound, self._on = np.zeros(0, np.float32), True
        self._thread = threading.Thread(target=self._publish_for_ever)
        self._thread.start()

    def play(self, sound):
        """Gives the time at which it begins."""
        self._sound = sound
        return time.time()

    def _publish_for_ever(self):
        while self._on:
            with suppress(av.FFmpegError):
                self._publish()
            time.sleep(0.2)

    def _publish(self):
        size, began = made.RATE // 50, time.monotonic()
        options = {"rtsp_transport": "tcp", "max_delay": "0"}  # a frame a packet, as cameras send
        with av.open(self._url, "w", format="rtsp", options=options) as output:
            track, sent = output.add_stream(self._codec, rate=self._rate, layout="mono"), 0
            while self._on:
                block = self._background.take(range(sent, sent + size), mode="wrap")
                block[: len(self._sound[:size])] += self._sound[:size]
                self._sound = self._sound[size:]
                frame = av.AudioFrame.from_ndarray(block[None], "flt", "mono")
                frame.sample_rate, frame.pts, sent = made.RATE, sent, sent + size
                time.sleep(max(0, began + sent / made.RATE - time.monotonic()))
                output.mux(track.encode(frame))

    def __exit__(self, *_):
        self._on = False
        self._thread.join()


class Web(ThreadingHTTPServer):
    """`answer` takes a request's path and body, and gives a status, headers and content."""

    def __init__(self, answer=lambda path, body: (200, {}, b"")):
        self.requests = requests = []

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, headers, content = answer(self.path, body)
                requests.append((self.path, body, status))
                with suppress(OSError):
                    self.send_response(status)
                    for header in headers.items():
                        self.send_header(*header)
                    self.end_headers()
                    self.wfile.write(content)

            do_GET = do_POST

            def log_message(self, *_):
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def taken(self):
        return [json.loads(body) for _, body, status in self.requests if status == 200]

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Watch(AbstractContextManager):
    """The command, whose lines are kept as they come, each with its time of arrival."""

    def __init__(self, *arguments, env=None, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [*made.EARMARK, "watch", *map(str, arguments)]
        self.process = subprocess.Popen(command, env=os.environ | (env or {}), **pipes | options)
        self.lines = []
        self._reader = threading.Thread(target=self._read)
        self._reader.start()

    def _read(self):
        for line in self.process.stdout or ():
            self.lines.append(json.loads(line) | {"came": time.time()})

    def of(self, source):
        return [one for one in self.lines if one["source"] == source and one["kind"] != "heartbeat"]

    def expect(self, source, kinds):
        """Waits until the source has given just these. Gives the last."""
        until(lambda: len(self.of(source)) >= len(kinds.split()))
        assert [one["kind"] for one in self.of(source)] == kinds.split(), self.of(source)
        return self.of(source)[-1]

    def terminate(self):
        self.process.terminate()
        assert self.process.wait(30) == 0
        self._reader.join()
        errors = self.process.stderr.read().decode()
        assert "Traceback" not in errors
        return errors

    def __exit__(self, *_):
        self.process.kill()
        self._reader.join()
        self.process.__exit__(None, None, None)
