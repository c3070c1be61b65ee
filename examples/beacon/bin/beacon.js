#!/usr/bin/env node
const fs = require("node:fs");
const { parseArgs } = require("node:util");

const CONFIG = ".beaconrc.json";
const ENDPOINT = process.env.BEACON_ENDPOINT || "https://api.beacon.example";
const HELP = `Usage: beacon <command> [options]

Commands:
  setup    Register this site and wire Beacon into the project
  verify   Check that the page reports to the registered site

Options:
  --site <name>  The site's name, for setup
  --help         Show this text`;

function fail(message, hint) {
  console.error(`error: ${message}\nhint: ${hint}`);
  process.exit(1);
}

function writeJson(path, value) {
  fs.writeFileSync(path, JSON.stringify(value, null, 2) + "\n");
}

async function register(site) {
  const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify({ site }) };
  const response = await fetch(`${ENDPOINT}/sites`, request).catch(() => null);
  if (!response?.ok) fail(`could not register with ${ENDPOINT}`, "check the network, then run setup again");
  return response.json();
}

async function setup(site) {
  if (!site) fail("setup needs the site's name", "run `beacon setup --site <name>`");
  if (!fs.existsSync("index.html")) fail("there is no index.html here", "run setup in the folder that has the page");
  if (!fs.existsSync(CONFIG)) {
    const { id, dashboard } = await register(site);
    writeJson(CONFIG, { site, token: id, dashboard });
  }
  const { token, dashboard } = JSON.parse(fs.readFileSync(CONFIG, "utf8"));

  const manifest = JSON.parse(fs.readFileSync("package.json", "utf8"));
  const hook = manifest.scripts?.prebuild;
  if (!hook?.includes("beacon verify")) {
    manifest.scripts = { ...manifest.scripts, prebuild: hook ? `${hook} && beacon verify` : "beacon verify" };
    writeJson("package.json", manifest);
  }

  const page = fs.readFileSync("index.html", "utf8");
  if (!page.includes(token)) {
    fs.writeFileSync("index.html", page.replace("</head>", `  <meta name="beacon-site" content="${token}" />\n  </head>`));
  }
  console.log(`Beacon is set up. Your dashboard: ${dashboard}`);
}

function verify() {
  if (!fs.existsSync(CONFIG)) fail("Beacon is not set up", "run `beacon setup --site <name>` first");
  const { token } = JSON.parse(fs.readFileSync(CONFIG, "utf8"));
  if (!fs.readFileSync("index.html", "utf8").includes(token)) fail("the page lacks its tag", "run setup again");
  console.log("The page reports to the registered site.");
}

function parse() {
  try {
    return parseArgs({ allowPositionals: true, options: { site: { type: "string" }, help: { type: "boolean" } } });
  } catch (error) {
    fail(error.message.split(". ")[0], "setup takes the site's name as --site <name>");
  }
}

const { values, positionals } = parse();
if (values.help || positionals.length === 0) console.log(HELP);
else if (positionals[0] === "setup") setup(values.site);
else if (positionals[0] === "verify") verify();
else fail(`unknown command '${positionals[0]}'`, "the commands are setup and verify");
