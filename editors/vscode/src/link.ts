// Puts shadowlens where agents find it. Each release of the extension has a directory of its own,
// so ~/.local/bin/shadowlens is a link to a copy in the extension's storage, which an update renews.
import { randomUUID } from "node:crypto";
import fs from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import type * as vscode from "vscode";

export const linkDir = path.join(os.homedir(), ".local", "bin");
export const linkPath = path.join(linkDir, "shadowlens");

function copyPath(context: vscode.ExtensionContext): string {
  return path.join(context.globalStorageUri.fsPath, "bin", "shadowlens");
}

/** Makes the link, and replaces nothing that is there. A program of the person's own is linked, not copied. */
export async function link(context: vscode.ExtensionContext, program: string): Promise<void> {
  const target = program.startsWith(context.extensionPath + path.sep) ? await copy(program, copyPath(context)) : program;
  await fs.mkdir(linkDir, { recursive: true });
  if ((await fs.readlink(linkPath).catch(() => undefined)) === target) return;
  await fs.symlink(target, linkPath).catch((cause: unknown) => {
    if ((cause as NodeJS.ErrnoException).code !== "EEXIST") throw cause;
    throw new Error(`${linkPath} exists already, and was left alone. It is not a program: remove it, and try again.`, { cause });
  });
}

/** Renews the copy, if there is one. A window that still runs an earlier release leaves it alone. */
export async function renewCopy(context: vscode.ExtensionContext, packed: string): Promise<void> {
  const [theirs, ours] = await Promise.all([copyPath(context), packed].map((file) => fs.stat(file).catch(() => undefined)));
  if (theirs && ours && ours.mtime > theirs.mtime) await copy(packed, copyPath(context));
}

/** The copy keeps the time, which decides whose daemon stays. It arrives by a rename, since an agent may be running the old one. */
async function copy(from: string, to: string): Promise<string> {
  const staged = `${to}.${randomUUID()}`;
  try {
    await fs.cp(from, staged, { preserveTimestamps: true });
    await fs.chmod(staged, 0o755);
    await fs.rename(staged, to);
  } finally {
    await fs.rm(staged, { force: true });
  }
  return to;
}
