// The steps from a fresh install to a connected agent. Each runs only when the person asks for it.
import path from "node:path";
import * as vscode from "vscode";
import { chooseAgent, chooseScope } from "./agents";
import { findBinary, isProgram, onPath } from "./binary";
import { chooseFolder } from "./choose";
import { link, linkDir, linkPath } from "./link";
import { Program } from "./program";
import type { Server } from "./server";
import { Steps } from "./steps";
import { plainNotice, reason } from "./text";
import { viewId } from "./view";

const pathLine = 'export PATH="$HOME/.local/bin:$PATH"';
const notOnPath = `~/.local/bin is not on PATH, so agents will not find shadowlens there. Add ${pathLine} to your shell's profile, and restart VS Code.`;

const whatTrustAllows = [
  "Checks will run the checkers of the project's own environment, such as mypy, with their plugins.",
  "That is the project's code, and it may import a patch that nobody has read.",
  "It runs confined: it can read your files, but can neither change them nor use the network.",
  "\n\nVerify will run the commands that the project names, with your rights, and copy the secret files that git tracks.",
  "\n\nThis holds for the whole repository and its worktrees, until you run `shadowlens trust --revoke`.",
].join(" ");

export class Setup implements vscode.Disposable {
  private readonly program: Program;
  readonly steps: Steps;
  private readonly owned: vscode.Disposable;
  private hasOfferedTools = false;
  private installing: Promise<void> | undefined;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly server: Server,
    log: vscode.LogOutputChannel,
  ) {
    this.program = new Program(context, log);
    this.steps = new Steps(context, server, log);
    this.owned = vscode.Disposable.from(
      server.onDidStart(() => this.offerTools()),
      vscode.workspace.onDidChangeWorkspaceFolders(() => server.synced && this.steps.refresh()),
      vscode.window.onDidEndTerminalShellExecution(() => this.steps.refreshIfUnfinished()),
      vscode.window.onDidChangeWindowState(({ focused }) => {
        if (focused) this.steps.refreshIfUnfinished();
      }),
    );
  }

  dispose(): void {
    this.owned.dispose();
  }

  async openWalkthrough(): Promise<void> {
    const open = () => vscode.commands.executeCommand("workbench.action.openWalkthrough", `${this.context.extension.id}#start`);
    await open();
    await this.steps.refresh();
    await open(); // VS Code learns of extensions' walkthroughs only as it first opens one, and may have shown its own
  }

  /** A call during an installation joins it. */
  installTools(): Promise<void> {
    this.installing ??= this.installWithProgress().finally(() => (this.installing = undefined));
    return this.installing;
  }

  async addToPath(): Promise<void> {
    const found = await this.ensureLink();
    await this.steps.refresh();
    if (found) void vscode.window.showInformationMessage(plainNotice(`shadowlens is on PATH, as ${found}.`));
    else if (await vscode.window.showWarningMessage(notOnPath, "Copy the Line")) await vscode.env.clipboard.writeText(pathLine);
  }

  async connectAgent(): Promise<void> {
    requireTrustedWindow("connect an agent");
    const agent = await chooseAgent(this.steps.agents);
    if (!agent) return;
    if (agent.name === "vscode") return this.connectOwnAgent();
    const scope = await chooseScope();
    if (!scope) return;
    const found = await this.ensureLink();
    // Without the link's directory, init would advise a PATH that holds only until the extension's next update.
    const env = { PATH: [process.env.PATH, linkDir].join(path.delimiter) };
    const said = await this.program.run(["init", agent.name, ...scope], { env });
    await this.steps.refresh();
    const detail = [...said, ...(found ? [] : [notOnPath])].map(plainNotice).filter(Boolean).join("\n\n");
    await vscode.window.showInformationMessage(`${agent.label} is set up, and the next step is yours.`, { modal: true, detail });
  }

  async trustProject(): Promise<void> {
    requireTrustedWindow("trust its project");
    const folder = await chooseFolder();
    if (!folder) return;
    const question = plainNotice(`Let shadowlens run the code of ${folder.root}?`);
    if (!(await vscode.window.showWarningMessage(question, { modal: true, detail: whatTrustAllows }, "Trust"))) return;
    const said = await this.program.run(["trust", "--yes", folder.root]);
    await this.steps.refresh();
    void vscode.window.showInformationMessage(plainNotice(said.join(" ")));
  }

  async trySample(): Promise<void> {
    const folder = await chooseFolder();
    if (!folder) return;
    await vscode.commands.executeCommand(`${viewId}.focus`);
    if (await this.server.execute("trySample", folder)) await this.steps.remember("sampleTried");
  }

  /** Gives one notice in the life of a window, and only for folders that hold Python. */
  private async offerTools(): Promise<void> {
    await this.steps.refresh();
    const { folders, missingTools } = this.steps;
    if (this.hasOfferedTools || missingTools.length === 0 || !folders.some(({ pythonFiles }) => pythonFiles > 0)) return;
    this.hasOfferedTools = true;
    const message = plainNotice(`shadowlens needs ${new Intl.ListFormat("en-GB").format(missingTools)} to check patches.`);
    if (await vscode.window.showWarningMessage(message, "Install")) await vscode.commands.executeCommand("shadowlens.installTools");
  }

  private async installWithProgress(): Promise<void> {
    const options = { location: vscode.ProgressLocation.Notification, title: "Installing pyright, ruff and uv", cancellable: true };
    const cancel = new AbortController();
    try {
      await vscode.window.withProgress(options, (_, token) => {
        token.onCancellationRequested(() => cancel.abort());
        return this.program.run(["tools", "install"], { signal: cancel.signal });
      });
      void vscode.window.showInformationMessage("shadowlens: pyright, ruff and uv are installed.");
    } catch (cause) {
      if (cancel.signal.aborted) return;
      throw new Error(`the tools were not installed. That takes npm, and one of uv, pip, micromamba and conda: ${reason(cause)}`, { cause });
    } finally {
      await this.steps.refresh();
    }
  }

  /** Links the program unless there is one already, and gives the one that PATH then has. */
  private async ensureLink(): Promise<string | undefined> {
    if (!(await onPath()) && !(await isProgram(linkPath))) await link(this.context, await findBinary(this.context));
    return onPath();
  }

  /** The extension registers the server itself, so a file from `init` would list it twice. */
  private async connectOwnAgent(): Promise<void> {
    await this.steps.remember("ownAgentChosen");
    const detail = 'Start shadowlens from "MCP: List Servers". This agent gets no hooks, so only the patches that it chooses to check are shown.';
    await vscode.window.showInformationMessage("VS Code's own agent has the tools already.", { modal: true, detail });
  }
}

/** A link in the walkthrough runs a command even while it is disabled. */
function requireTrustedWindow(purpose: string): void {
  if (!vscode.workspace.isTrusted) throw new Error(`this window is in Restricted Mode. Trust the workspace before you ${purpose}.`);
}
