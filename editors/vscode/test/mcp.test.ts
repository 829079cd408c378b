// The MCP server as the official TypeScript SDK sees it. The SDK checks every message against the protocol's schemas.
import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, it } from "node:test";
import type { Progress } from "@modelcontextprotocol/sdk/types.js";
import { Agent } from "./agent";
import { eventually, patience, Site } from "./site";

const site = new Site(["pyright", "pyright-langserver", "ruff", "uv"]);
const breaking = site.copyDemo();
/** What the SDK could not accept: a malformed message, or a reply or progress for a call that has ended. */
const complaints: Error[] = [];
let agent: Agent;

before(async () => {
  const gated = `echo $$ > '${site.path("pid")}'; until [ -e '${site.path("gate")}' ]; do sleep 0.1; done`;
  site.write("verify.json", JSON.stringify({ timeoutMs: 600_000, profiles: { python: { markers: ["pyproject.toml"], commands: [gated] } } }));
  agent = await Agent.start(site, "Tester", "shop");
  agent.client.onerror = (error) => complaints.push(error);
});

after(async () => {
  await agent?.close();
  await site.close();
});

void it("the three tools are listed, and only verify may change anything", async () => {
  const { tools } = await agent.client.listTools();
  const readOnly = Object.fromEntries(tools.map(({ name, annotations }) => [name, annotations?.readOnlyHint ?? false]));
  assert.deepEqual(readOnly, { inspect_workspace: true, validate_patch: true, verify: false });
});

void it("inspect_workspace gives the same reply as text and as structure", async () => {
  const { content, structuredContent } = await agent.client.callTool({ name: "inspect_workspace" }, undefined, { timeout: patience });
  const [{ text }] = content as [{ text: string }];
  assert.deepEqual(JSON.parse(text), structuredContent);
  assert.equal((structuredContent as { workspace_root: string }).workspace_root, site.path("shop"));
});

void it("validate_patch finds the broken callers", () => agent.propose(breaking, "revise_patch"));

void it("an unknown tool is a protocol error", () => assert.rejects(agent.client.callTool({ name: "absent" }), { code: -32602 }));

void it("cancelling verify ends its command, and the call gets no reply", async () => {
  const cancel = new AbortController();
  const call = agent.client.callTool({ name: "verify" }, undefined, { signal: cancel.signal, timeout: patience });
  const pid = await eventually(() => {
    const written = Number(fs.readFileSync(site.path("pid"), "utf8"));
    assert.ok(written > 0);
    return written;
  });
  cancel.abort();
  await assert.rejects(call);
  await eventually(() => assert.throws(() => process.kill(pid, 0), { code: "ESRCH" }));
  await agent.client.ping();
  assert.deepEqual(complaints, []);
});

void it("verify reports progress while it runs, and then its result", async () => {
  const steps: Progress[] = [];
  const call = agent.client.callTool({ name: "verify" }, undefined, { onprogress: (step) => steps.push(step), timeout: patience });
  await eventually(() => assert.match(steps.at(-1)?.message ?? "", /echo/));
  site.write("gate", "");
  const [{ text }] = (await call).content as [{ text: string }];
  assert.match(text, /PASSED/);
  assert.deepEqual(steps.map(({ progress }) => progress), steps.map((_, index) => index + 1));
  assert.deepEqual(complaints, []);
});
