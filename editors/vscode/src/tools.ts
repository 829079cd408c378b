// Notices missing checkers, and installs them.
import { spawn } from "node:child_process";
import os from "node:os";
import { createInterface } from "node:readline";
import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import { findBinary } from "./binary";
import { healthRequest } from "./protocol";
import { plainNotice, reason } from "./text";

export class Tools {
  private noticed = false;
  private installing: Promise<void> | undefined;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  /** Gives one notice in the life of a window, and only for folders that hold Python. It never rejects. */
  async check(client: LanguageClient): Promise<void> {
    const { folders } = await client.sendRequest(healthRequest).catch((error: unknown) => {
      this.log.warn(`The tools were not looked for: ${reason(error)}`);
      return { folders: [] };
    });
    for (const { issue } of folders) if (issue) this.log.warn(issue);
    const tools = folders.filter(({ pythonFiles }) => pythonFiles > 0).flatMap((folder) => Object.entries(folder.tools));
    const missing = new Set(tools.filter(([, { available }]) => !available).map(([name]) => name.replace("-langserver", "")));
    if (missing.size === 0 || this.noticed) return;
    this.noticed = true;
    const message = plainNotice(`shadowlens needs ${new Intl.ListFormat("en-GB").format(missing)} to check patches.`);
    if (await vscode.window.showWarningMessage(message, "Install")) await vscode.commands.executeCommand("shadowlens.installTools");
  }

  /** A call during an installation joins it. */
  install(): Promise<void> {
    this.installing ??= this.installWithProgress().finally(() => (this.installing = undefined));
    return this.installing;
  }

  private async installWithProgress(): Promise<void> {
    const binary = await findBinary(this.context);
    const options = { location: vscode.ProgressLocation.Notification, title: "Installing pyright, ruff and uv", cancellable: true };
    if (await vscode.window.withProgress(options, (_, token) => this.runInstaller(binary, token))) {
      void vscode.window.showInformationMessage("shadowlens: pyright, ruff and uv are installed.");
    }
  }

  /** Gives false if it was cancelled. */
  private runInstaller(binary: string, token: vscode.CancellationToken): Promise<boolean> {
    return new Promise((resolve, reject) => {
      // Away from the workspace, whose files could configure a package manager.
      const child = spawn(binary, ["tools", "install"], { cwd: os.homedir(), stdio: ["ignore", "pipe", "pipe"] });
      for (const input of [child.stdout, child.stderr]) createInterface({ input }).on("line", (line) => this.log.info(line));
      token.onCancellationRequested(() => child.kill());
      child.on("error", reject);
      child.on("close", (status) => {
        if (status === 0 || token.isCancellationRequested) resolve(status === 0);
        else reject(new Error("the tools were not installed. That takes npm, and one of uv, pip, micromamba and conda; the output says what failed."));
      });
    });
  }
}
