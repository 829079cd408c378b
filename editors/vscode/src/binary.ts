// Finds the shadowlens program.
import { constants } from "node:fs";
import fs from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import * as vscode from "vscode";

/** Tries the setting, then PATH, then the extension's own copy. A setting that is wrong is an error. */
export async function findBinary(context: vscode.ExtensionContext): Promise<string> {
  const setting = vscode.workspace.getConfiguration("shadowlens").get("path", "").trim();
  if (setting === "") return (await onPath()) ?? packed(context);

  const file = setting.replace(/^~(?=\/)/, () => os.homedir());
  if (!path.isAbsolute(file)) throw new Error(`the setting shadowlens.path is not an absolute path: ${setting}`);
  if (!(await isProgram(file))) throw new Error(`the setting shadowlens.path names no executable file: ${setting}`);
  return file;
}

export async function onPath(): Promise<string | undefined> {
  for (const dir of (process.env.PATH ?? "").split(path.delimiter)) {
    const file = path.join(dir, "shadowlens");
    if (path.isAbsolute(dir) && (await isProgram(file)) && (vscode.workspace.isTrusted || !(await inWorkspace(file)))) return file;
  }
  return undefined;
}

async function inWorkspace(file: string): Promise<boolean> {
  return [file, await fs.realpath(file)].some((name) => vscode.workspace.getWorkspaceFolder(vscode.Uri.file(name)));
}

export function packedPath(context: vscode.ExtensionContext): string {
  return context.asAbsolutePath("bin/shadowlens");
}

async function packed(context: vscode.ExtensionContext): Promise<string> {
  const file = packedPath(context);
  if (await isProgram(file)) return file;
  try {
    await fs.chmod(file, 0o755); // unpacking may have lost the mode
  } catch (cause) {
    throw new Error(`shadowlens is not on PATH, and ${file} is missing or cannot be made executable. Set shadowlens.path`, { cause });
  }
  return file;
}

export async function isProgram(file: string): Promise<boolean> {
  try {
    await fs.access(file, constants.X_OK);
    return (await fs.stat(file)).isFile();
  } catch {
    return false;
  }
}
