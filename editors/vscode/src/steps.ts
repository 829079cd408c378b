// Finds out which steps of the set-up are done. The empty view and the walkthrough read that from context keys.
import * as vscode from "vscode";
import { isProgram, onPath } from "./binary";
import { linkPath } from "./link";
import { type FolderHealth, healthRequest } from "./protocol";
import type { Server } from "./server";
import { reason } from "./text";

/** The steps that leave no trace but the extension's own memory. */
type Remembered = "ownAgentChosen" | "sampleTried";

export class Steps {
  /** The folders that hold Python or, if none does, all. */
  folders: FolderHealth[] = [];
  /** No agent is connected. This is false until the first look. */
  lacksAgent = false;
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private allDone = false;
  private looking = Promise.resolve();

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly server: Server,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  get missingTools(): string[] {
    const tools = this.folders.flatMap((folder) => Object.entries(folder.tools));
    return [...new Set(tools.filter(([, { available }]) => !available).map(([name]) => name.replace("-langserver", "")))];
  }

  get agents(): string[] {
    const own = this.context.globalState.get<boolean>("ownAgentChosen") ? ["vscode"] : [];
    return [...this.folders.flatMap(({ agents = [] }) => agents), ...own];
  }

  async remember(step: Remembered): Promise<void> {
    await this.context.globalState.update(step, true);
    await this.refresh();
  }

  /** Looks again, after any look that is under way. It never rejects. */
  refresh(): Promise<void> {
    this.looking = this.looking.then(() => this.look()).catch((error: unknown) => this.log.warn(`The set-up was not looked at: ${reason(error)}`));
    return this.looking;
  }

  /** For the moments when the person may have done a step in a shell. */
  refreshIfUnfinished(): void {
    if (this.server.synced && !this.allDone) void this.refresh();
  }

  private async look(): Promise<void> {
    const client = await this.server.client();
    const { folders } = await client.sendRequest(healthRequest);
    for (const { issue } of folders) if (issue) this.log.warn(issue);
    const python = folders.filter(({ pythonFiles }) => pythonFiles > 0);
    this.folders = python.length > 0 ? python : folders;
    const hasFolder = folders.length > 0;
    const done = {
      toolsInstalled: hasFolder && this.missingTools.length === 0,
      onPath: (await onPath()) !== undefined,
      agentConnected: this.agents.length > 0,
      projectTrusted: hasFolder && this.folders.every(({ trusted }) => trusted),
      sampleTried: this.context.globalState.get("sampleTried", false),
    };
    this.allDone = Object.values(done).every(Boolean);
    this.lacksAgent = !done.agentConnected;
    this.changed.fire();
    const keys = { ...done, linked: await isProgram(linkPath), stepsKnown: true };
    for (const [key, value] of Object.entries(keys)) await vscode.commands.executeCommand("setContext", `shadowlens.${key}`, value);
    await this.tickWalkthrough({ tools: done.toolsInstalled, path: done.onPath, agent: done.agentConnected, trust: done.projectTrusted, sample: done.sampleTried });
  }

  /** A step's completion event misses what was done before the walkthrough first opened, and never takes a tick back. */
  private async tickWalkthrough(done: Record<string, boolean>): Promise<void> {
    const ticks = Object.entries(done).map(async ([step, isDone]) =>
      vscode.commands.executeCommand(isDone ? "welcome.markStepComplete" : "welcome.markStepIncomplete", `${this.context.extension.id}#start#${step}`),
    );
    await Promise.allSettled(ticks); // before VS Code has read the walkthrough, it records the tick and then complains
  }
}
