/** What stands at a path. `mode` holds the permission bits. */
export type Entry = { kind: 'file'; bytes: Buffer; mode: number } | { kind: 'link'; target: string };

/** Null where there is no file. */
export type Content = Entry | null;
