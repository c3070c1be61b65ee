// An MCP server for the tests. Its arguments name the ways in which it misbehaves.
const fs = require("fs");
const { setTimeout: sleep } = require("timers/promises");
const has = (flaw) => process.argv.includes(flaw);
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const text = (words) => ({ content: [{ type: "text", text: words }] });
const tool = (name) => ({ name, description: has("terse") ? "Query 7." : `Does ${name}.`, inputSchema: { type: "object" } });
const tools = ["count_views", "fail", "die", "hang", "flood", "read", "ask", "fetch"].map(tool);

if (has("banner")) console.log("Tidewire is up");
if (has("throws")) throw new TypeError("boom");
if (has("slips")) lisen();
if (has("wants-token")) fs.readFileSync(`${__dirname}/token.json`);
if (has("wants-json")) require("./token.json");
if (has("wants-key")) console.error("Set TIDE_API_KEY first."), process.exit(1);
if (has("says-why")) console.error("Der Schlüssel fehlt."), process.exit(1);
if (has("prints-why")) console.log("Der Schlüssel fehlt."), process.exit(0);
if (has("throws-why")) throw new Error("Der Schlüssel fehlt.");
if (has("ends")) process.exit(0);
if (has("wants-variable")) process.env.TIDE_SITE.trim();
if (has("wants-dotenv")) fs.readFileSync(`${__dirname}/.env`, "utf8").match(/=(.+)/)[1];
if (has("wants-file")) fs.readFileSync(process.env.TIDE_FILE);
if (has("bad-schema")) tools[0].inputSchema.properties = { day: { type: "text" } };

let count = 0;
let asking;
const calls = {
  count_views: (given) => has("slips-later") ? cuont() : text(`${++count} views of ${given?.site} with ${process.env.TIDE_API_KEY}`),
  fail: () => ({ ...text("no such day"), isError: true }),
  die: () => (console.error("out of cheese"), process.exit(3)),
  hang: () => undefined,
  flood: ({ megabytes }) => text("x".repeat(megabytes << 20)),
  read: ({ path }) => {
    try {
      return text(fs.readFileSync(path, "utf8"));
    } catch (error) {
      return text(error.code);
    }
  },
  fetch: ({ url }) => fetch(url).then(() => text("fetched"), () => ({ ...text("no"), isError: true })),
  ask: (_, id) => {
    asking = id; // its own request has the id of the call that it holds up
    send({ method: "notifications/message", params: { level: "info", data: "asking" } });
    send({ id, method: "roots/list" });
  },
};
const methods = {
  initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "t", version: "1" } }),
  ping: () => ({}),
  "tools/list": (params) => {
    if (has("endless")) return { tools: [], nextCursor: "again" };
    if (has("huge")) return { tools: [{ ...tools[0], description: "x".repeat(50 << 20) }] };
    if (!has("paged")) return { tools };
    return params?.cursor ? { tools: tools.slice(0, 1) } : { tools: tools.slice(1), nextCursor: "2" };
  },
  "tools/call": ({ name, arguments: given }, id) => calls[name](given, id),
};

async function main() {
  if (has("wants-host")) await fetch("https://api.tidewire.example/").catch(() => process.exit(1));
  require("readline").createInterface({ input: process.stdin }).on("line", async (line) => {
    const { id, method, params, result } = JSON.parse(line);
    if (id === undefined || has("silent")) return;
    // The gate's own trial, by the SDK's client, need not wait: only an agent's patience is in question.
    if (has("slow") && method === "initialize" && params.clientInfo.name !== "mcp") await sleep(12000);
    if (!method) return send({ id: asking, result: text(`got ${JSON.stringify(result)}`) });
    if (!methods[method]) return send({ id, error: { code: -32601, message: "No such method" } });
    const answer = await methods[method](params, id);
    if (answer) send({ id, result: answer });
  });
}
main();
