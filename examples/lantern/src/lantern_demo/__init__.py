"""The lantern command."""

import argparse
import json
import os
import sys
import tomllib
import urllib.request
from pathlib import Path
from typing import NoReturn

CONFIG, PAGE, MAKEFILE = Path("lantern.toml"), Path("index.html"), Path("Makefile")
ENDPOINT = os.environ.get("LANTERN_ENDPOINT", "https://api.lantern.example")
HOOK = "\nbuild: lantern-verify\n\n.PHONY: lantern-verify\nlantern-verify:\n\tlantern verify\n"


def fail(message: str, hint: str) -> NoReturn:
    sys.exit(f"error: {message}\nhint: {hint}")


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        fail(message, "the commands are `lantern setup --site <name>` and `lantern verify`")


def register(site: str) -> dict[str, str]:
    body = json.dumps({"site": site}).encode()
    request = urllib.request.Request(f"{ENDPOINT}/sites", body, {"Content-Type": "application/json"})
    try:
        with urllib.request.urlopen(request, timeout=30) as response:
            answer = json.load(response)
    except OSError:
        fail(f"could not register with {ENDPOINT}", "check the network, then run setup again")
    return {"site": site, "token": answer["id"], "dashboard": answer["dashboard"]}


def setup(site: str | None) -> None:
    if not site:
        fail("setup needs the site's name", "run `lantern setup --site <name>`")
    if not PAGE.exists():
        fail("there is no index.html here", "run setup in the folder that has the page")
    if not CONFIG.exists():
        CONFIG.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in register(site).items()))
    config = tomllib.loads(CONFIG.read_text())

    rules = MAKEFILE.read_text() if MAKEFILE.exists() else ""
    if "lantern-verify" not in rules:
        MAKEFILE.write_text(rules + HOOK)

    if config["token"] not in (page := PAGE.read_text()):
        tag = f'<meta name="lantern-site" content="{config["token"]}" />'
        PAGE.write_text(page.replace("</head>", f"  {tag}\n  </head>"))
    print(f"Lantern is set up. Your dashboard: {config['dashboard']}")


def verify() -> None:
    if not CONFIG.exists():
        fail("Lantern is not set up", "run `lantern setup --site <name>` first")
    if tomllib.loads(CONFIG.read_text())["token"] not in PAGE.read_text():
        fail("the page lacks its tag", "run setup again")
    print("The page reports to the registered site.")


def main() -> None:
    parser = Parser(prog="lantern")
    commands = parser.add_subparsers(dest="command", required=True)
    setting_up = commands.add_parser("setup", help="register this site and wire Lantern into the project")
    setting_up.add_argument("--site", help="the site's name")
    commands.add_parser("verify", help="check that the page reports to the registered site")
    arguments = parser.parse_args()
    if arguments.command == "setup":
        setup(arguments.site)
    else:
        verify()
