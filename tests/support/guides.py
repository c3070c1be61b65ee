"""A small command, and docs that tell of it, for `field-test check`."""

CLI = """\
#!/usr/bin/env node
const words = process.argv.slice(2), unknown = words.find(word => word.startsWith("--") && word !== "--site");
if (unknown === "--help") console.log("Usage: widget [options]\\n\\nOptions:\\n  --site <name>  The site");
else if (unknown) { console.error(`error: unknown option '${unknown}'`); process.exit(1); }
else require("fs").writeFileSync("done.txt", words.join(" "));
"""


def guide(*commands):
    return "\n".join(["# Setup", "", "```sh", *commands, "```", ""])
