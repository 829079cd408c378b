// Names proposals, turns and their files in the same way in rows, picks and tabs.
import path from "node:path";
import type { Entry, FileName } from "./protocol";

/** The words are in the order in which a narrow side bar can least spare them. */
export function origin(kind: "patch" | "turn", { folder, author }: Entry): string {
  return `${kind} in ${folder} by ${author}`;
}

export function fileLabel(file: FileName): string {
  return file.label ?? path.posix.basename(file.path);
}

export function fileRole({ status, oldPath, path: newPath }: FileName): string {
  if (status === "untouched") return "affected";
  if (status !== "renamed" || !oldPath) return status;
  const sameDirectory = path.posix.dirname(oldPath) === path.posix.dirname(newPath);
  return `renamed from ${sameDirectory ? path.posix.basename(oldPath) : oldPath}`;
}

/** Puts the files that were changed before those that are only affected. */
export function inOrder<File extends FileName>(files: File[]): File[] {
  return files.toSorted((a, b) => Number(a.status === "untouched") - Number(b.status === "untouched"));
}
