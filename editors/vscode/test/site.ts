// A clean code-server with the packed extension, in a scratch directory. `make test-editors` sets the variables that it reads.
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as pause } from "node:timers/promises";

/** How long any one condition may take on a loaded machine. */
export const patience = 90_000;

export function required(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set: use make test-editors or make screenshots`);
  return value;
}

/** Repeats an assertion until it holds. */
export async function eventually<T>(check: () => T | Promise<T>): Promise<T> {
  for (const deadline = Date.now() + patience; ; await pause(100)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

const pathDirs = (process.env.PATH ?? "").split(path.delimiter);

export function onPath(...names: string[]): string {
  const found = names.flatMap((name) => pathDirs.map((dir) => path.join(dir, name))).find((file) => fs.existsSync(file));
  if (!found) throw new Error(`${names[0]} is not on PATH`);
  return found;
}

const quietSettings = {
  "telemetry.telemetryLevel": "off",
  "update.mode": "none",
  "extensions.autoCheckUpdates": false,
  "extensions.autoUpdate": false,
  "git.enabled": false,
  "json.schemaDownload.enable": false,
  "remote.autoForwardPorts": false,
  "security.workspace.trust.startupPrompt": "never",
  "window.autoDetectColorScheme": true,
  "workbench.enableExperiments": false,
  "workbench.reduceMotion": "on",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

export class Site {
  // Not the system's choice of directory, which may hold a space or a user's name.
  readonly dir = fs.realpathSync(fs.mkdtempSync("/tmp/shadowlens-"));
  readonly env: Record<string, string>;
  private server: ChildProcess | undefined;

  /** The editor finds the given checkers as if `shadowlens tools install` had installed them. */
  constructor(tools: string[]) {
    const hidden = ["shadowlens", "pyright"];
    const dirs = pathDirs.filter((dir) => !hidden.some((name) => fs.existsSync(path.join(dir, name))));
    const inherited = Object.entries(process.env).filter(([name]) => !/^(SHADOWLENS|VSCODE|PORT$)/.test(name));
    this.env = {
      ...Object.fromEntries(inherited),
      // The launcher runs the first node on PATH, and needs its own.
      PATH: [path.dirname(required("CODE_SERVER")), ...dirs].join(path.delimiter),
      VSCODE_CLI: "1", // keeps a login shell from replacing PATH
      EXTENSIONS_GALLERY: "{}",
      XDG_CONFIG_HOME: this.path("config"),
      XDG_CACHE_HOME: this.path("cache"),
      XDG_DATA_HOME: this.path("share"),
      SHADOWLENS_DATA_DIR: this.path("data"),
      SHADOWLENS_RUNTIME_DIR: this.path("run"),
      VERIFY_MCP_CONFIG: this.path("verify.json"),
    };
    fs.mkdirSync(this.path("data/bin"), { recursive: true });
    for (const tool of tools) fs.symlinkSync(fs.realpathSync(onPath(tool)), this.path("data/bin", tool));
  }

  path(...parts: string[]): string {
    return path.join(this.dir, ...parts);
  }

  write(name: string, content: string): void {
    fs.mkdirSync(path.dirname(this.path(name)), { recursive: true });
    fs.writeFileSync(this.path(name), content);
  }

  replace(name: string, before: string, after: string): void {
    const text = fs.readFileSync(this.path(name), "utf8");
    if (!text.includes(before)) throw new Error(`${name} does not hold ${before}`);
    this.write(name, text.replace(before, () => after));
  }

  /** Copies testdata/demo to shop, and returns its breaking patch. */
  copyDemo(): string {
    fs.cpSync("../../testdata/demo", this.path("shop"), { recursive: true, filter: (name) => !name.endsWith(".patch") });
    return fs.readFileSync("../../testdata/demo/breaking.patch", "utf8");
  }

  packedBinary(): string {
    const installed = fs.readdirSync(this.path("extensions")).find((name) => name.startsWith("shadowlens."));
    return this.path("extensions", String(installed), "bin/shadowlens");
  }

  /** What the extension has written to its output channel, in all windows. */
  output(): string {
    const names = fs.readdirSync(this.path("user/logs"), { recursive: true, encoding: "utf8" });
    return names.filter((name) => name.endsWith("Shadowlens.log")).map((name) => fs.readFileSync(this.path("user/logs", name), "utf8")).join("");
  }

  /** Installs the package, starts code-server, and returns its address. */
  async serve(settings: object, ...flags: string[]): Promise<string> {
    this.write("user/User/settings.json", JSON.stringify({ ...quietSettings, ...settings }));
    const dirs = ["--user-data-dir", this.path("user"), "--extensions-dir", this.path("extensions")];
    execFileSync(required("CODE_SERVER"), [...dirs, "--install-extension", required("VSIX")], { env: this.env });
    fs.chmodSync(this.packedBinary(), 0o644); // as some ways of unpacking leave it
    // The later of two builds replaces the other's daemon, and its results with it. These two are the same build.
    const built = fs.statSync(required("SHADOWLENS")).mtime;
    fs.utimesSync(this.packedBinary(), built, new Date(built.getTime() - 1000));

    const quiet = ["--disable-telemetry", "--disable-update-check", "--disable-getting-started-override", "--disable-proxy"];
    const args = [...dirs, "--bind-addr", "127.0.0.1:0", "--auth", "none", ...quiet, ...flags];
    const server = spawn(required("CODE_SERVER"), args, { env: this.env, detached: true });
    this.server = server;
    for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => void this.close().finally(() => process.exit(1)));
    let said = "";
    for (const stream of [server.stdout, server.stderr]) stream.on("data", (chunk) => (said += chunk));
    return eventually(() => {
      const address = /listening on (http:\/\/127\.0\.0\.1:\d+)/.exec(said)?.[1];
      if (!address) throw new Error(`code-server did not start:\n${said}`);
      return address;
    });
  }

  async close(): Promise<void> {
    const server = this.server;
    this.server = undefined;
    if (server?.pid && server.exitCode === null) {
      process.kill(-server.pid, "SIGKILL");
      await once(server, "exit");
    }
    execFileSync(required("SHADOWLENS"), ["daemon", "stop"], { env: this.env });
    await fs.promises.rm(this.dir, { recursive: true, force: true, maxRetries: 10 });
  }
}
