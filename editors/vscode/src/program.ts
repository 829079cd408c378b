// Runs one of shadowlens's commands for the set-up.
import { spawn } from "node:child_process";
import os from "node:os";
import { createInterface } from "node:readline";
import * as vscode from "vscode";
import { findBinary } from "./binary";

interface RunOptions {
  env?: NodeJS.ProcessEnv;
  signal?: AbortSignal;
}

export class Program {
  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  /** Logs the lines that the command prints, and returns them. If it fails, the error holds the last of them. */
  async run(args: string[], { env, signal }: RunOptions = {}): Promise<string[]> {
    const binary = await findBinary(this.context);
    this.log.info(`Running ${[binary, ...args].join(" ")}`);
    return new Promise((resolve, reject) => {
      const lines: string[] = [];
      // Away from the workspace, whose files could configure a package manager.
      const child = spawn(binary, args, { cwd: os.homedir(), env: { ...process.env, ...env }, signal, stdio: ["ignore", "pipe", "pipe"] });
      for (const input of [child.stdout, child.stderr]) {
        createInterface({ input }).on("line", (line) => {
          this.log.info(line);
          lines.push(line);
        });
      }
      child.on("error", reject);
      child.on("close", (status) => {
        if (status === 0) resolve(lines);
        else reject(new Error(lines.slice(-3).join(" ").replace(/^shadowlens: /, "") || `\`${args.join(" ")}\` failed`));
      });
    });
  }
}
