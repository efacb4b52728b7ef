"""Made-up DNS, for crawls without a proxy."""

# Stands in for DNS in the crawl's process: every .test name is this machine.
FAKE_DNS = """
import socket
real = socket.getaddrinfo
def look_up(name, *rest, **more):
    if str(name).endswith(".test"):
        with open("lookups", "a") as log:
            print(name, file=log)
        if name.startswith("unknown"):
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        name = "127.0.0.1"
    return real(name, *rest, **more)
socket.getaddrinfo = look_up
"""


def resolve_test_names(cli):
    """Returns a function that lists the look-ups so far."""
    cli.patch(FAKE_DNS)
    (cli.folder / "lookups").touch()
    return lambda: (cli.folder / "lookups").read_text().split()
