import httpx
import pytest


@pytest.fixture
def visit(box, no_models):
    """Starts the daemon, and gives a client that has been handed the token."""
    clients = []

    def start():
        box.start()
        box.call("sync")
        url = box.call("open")["url"]
        base = url.partition("/?")[0]
        clients.append(
            httpx.Client(base_url=base, follow_redirects=True, trust_env=False, timeout=60)
        )
        assert clients[-1].get(url).status_code == 200
        return clients[-1]

    yield start
    for client in clients:
        client.close()
