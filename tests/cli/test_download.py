import http.server
import signal
import threading

import pytest

from planetoid_files import write_planetoid


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        name = self.path.rsplit("/", 1)[1]
        fault = server.fault if name == "ind.cora.tx" else None
        if not self.path.startswith("/moved/"):
            self.send_response(302)
            self.send_header("Location", f"/moved/{name}")
            self.end_headers()
            return
        server.served.append(name)
        body = (server.folder / name).read_bytes()
        self.send_response(404 if fault == "missing" else 200)
        self.send_header("Content-Type", "text/html" if fault == "page" else "application/data")
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body[:100] if fault in ("cut", "stall") else body)
        if fault == "stall":
            server.stalled.set()
            self.rfile.read()  # until the client hangs up

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(flashgat):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.folder = write_planetoid(flashgat.folder / "served", "cora")
        server.fault, server.served, server.stalled = None, [], threading.Event()
        flashgat.environment["FLASHGAT_DOWNLOAD_URL"] = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_downloads_once_into_the_cache(flashgat, server):
    for _ in range(2):
        assert flashgat.json("train", "--epochs", 1)["nodes"] == 40
    assert len(server.served) == 8
    assert contents(flashgat.folder / "home/.cache/flashgat/planetoid") == contents(server.folder)


def test_a_data_folder_that_cannot_be_written_leaves_it_to_the_cache(flashgat, server):
    (flashgat.folder / "blocked").touch()
    flashgat.environment["FLASHGAT_DATA"] = "blocked"
    assert flashgat.json("info", "--dataset", "Cora")["nodes"] == 40
    assert contents(flashgat.folder / "home/.cache/flashgat/planetoid") == contents(server.folder)


@pytest.mark.parametrize("fault", ["missing", "cut", "page"])
def test_a_failure_leaves_only_whole_files_and_a_retry_fetches_the_rest(flashgat, server, fault):
    server.fault = fault
    assert "ind.cora.tx" in flashgat.error("train", "--data-dir", "data")
    kept = contents(flashgat.folder / "data/planetoid")
    assert kept.items() < contents(server.folder).items()

    server.fault, server.served = None, []
    flashgat.run("info", "--dataset", "cora", "--data-dir", "data")
    assert set(server.served) == contents(server.folder).keys() - kept.keys()


def test_an_interrupt_leaves_only_whole_files(flashgat, server):
    server.fault = "stall"
    process = flashgat.start("train", "--data-dir", "data")
    assert server.stalled.wait(30)
    process.send_signal(signal.SIGINT)
    process.communicate()
    assert process.returncode == 130
    assert contents(flashgat.folder / "data/planetoid").items() < contents(server.folder).items()


def test_with_no_server_the_error_says_what_to_do(flashgat, server):
    server.shutdown()
    server.server_close()
    message = flashgat.error("train", "--dataset", "pubmed", "--data-dir", "data")
    assert "ind.pubmed.test.index in data/planetoid" in message
    assert "--dataset demo" in message
