// An agent that writes its edits at once, and calls the hook around them as Claude Code does.
import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { required, type Site } from "./site";

export class HookedAgent {
  constructor(
    private readonly site: Site,
    private readonly folder: string,
    private readonly session: string,
  ) {}

  prompt(): Promise<void> {
    return this.hook("UserPromptSubmit", { prompt: "Go on." });
  }

  async edit(name: string, before: string, after: string): Promise<void> {
    const file = path.join(this.folder, name);
    const call = { tool_name: "Edit", tool_input: { file_path: this.site.path(file), old_string: before, new_string: after } };
    await this.hook("PreToolUse", call);
    this.site.replace(file, before, after);
    await this.hook("PostToolBatch", { tool_calls: [call] });
  }

  /** No hook is told what a shell command does. */
  move(from: string, to: string): void {
    fs.renameSync(this.site.path(this.folder, from), this.site.path(this.folder, to));
  }

  stop(): Promise<void> {
    return this.hook("Stop", { stop_hook_active: false });
  }

  private async hook(event: string, members: object): Promise<void> {
    const cwd = this.site.path(this.folder);
    const transcript = this.site.path(".claude", `${this.session}.jsonl`);
    const running = promisify(execFile)(required("SHADOWLENS"), ["hook"], { cwd, env: this.site.env });
    running.child.stdin?.end(JSON.stringify({ hook_event_name: event, session_id: this.session, transcript_path: transcript, cwd, ...members }));
    await running;
  }
}
