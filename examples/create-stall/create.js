#!/usr/bin/env node
const fs = require("fs");
const path = require("path");

const USAGE = "Usage: create-stall <folder>\n\nOptions:\n  --help  show this text";
const [folder] = process.argv.slice(2);

if (folder === "--help") {
  console.log(USAGE);
} else if (!folder || folder.startsWith("-")) {
  console.error(USAGE);
  process.exit(1);
} else {
  fs.cpSync(path.join(__dirname, "template"), folder, { recursive: true });
  console.log(`Your stall's page is ${folder}/index.html`);
}
