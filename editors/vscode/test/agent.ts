// A coding agent: the official MCP client, talking to the built binary.
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { patience, required, type Site } from "./site";

export class Agent {
  private constructor(readonly client: Client) {}

  static async start(site: Site, name: string, folder: string): Promise<Agent> {
    const client = new Client({ name, version: "1" });
    await client.connect(new StdioClientTransport({ command: required("SHADOWLENS"), args: ["mcp"], cwd: site.path(folder), env: site.env }));
    return new Agent(client);
  }

  async propose(patch: string, decision: "apply_patch" | "revise_patch"): Promise<void> {
    const result = await this.client.callTool({ name: "validate_patch", arguments: { patch_unified_diff: patch } }, undefined, { timeout: patience });
    const reply = result.structuredContent as { decision: string; impact: object | null };
    assert.ok(reply.decision === decision && reply.impact, JSON.stringify(reply));
  }

  async verify(): Promise<void> {
    const result = await this.client.callTool({ name: "verify", arguments: {} }, undefined, { timeout: patience });
    assert.ok(!result.isError, JSON.stringify(result));
  }

  close(): Promise<void> {
    return this.client.close();
  }
}

export function newFilePatch(name: string, ...lines: string[]): string {
  return `--- /dev/null\n+++ ${JSON.stringify(`b/${name}`)}\n@@ -0,0 +1,${lines.length} @@\n${lines.map((line) => `+${line}\n`).join("")}`;
}
