import fs from 'node:fs';

/** The base pack: the exact bytes of every copied file, end to end, for when a command has overwritten one. */
export interface Pack {
  /** Gives the offset at which the bytes can be read again. */
  append: (bytes: Buffer) => number;
  read: (offset: number, size: number) => Buffer;
  /** Gives the pack's size. */
  flush: () => number;
  close: () => void;
}

const BATCH_BYTES = 1024 * 1024;

export function openPack(file: string): Pack {
  const fd = fs.openSync(file, 'a+', 0o600);
  const batch = Buffer.allocUnsafeSlow(BATCH_BYTES);
  let size = fs.fstatSync(fd).size;
  let waiting = 0;

  function flush(): number {
    if (waiting) fs.writeFileSync(fd, batch.subarray(0, waiting));
    waiting = 0;
    return size;
  }

  function append(bytes: Buffer): number {
    if (waiting + bytes.length > BATCH_BYTES) flush();
    if (bytes.length > BATCH_BYTES) fs.writeFileSync(fd, bytes);
    else waiting += bytes.copy(batch, waiting);
    size += bytes.length;
    return size - bytes.length;
  }

  function read(offset: number, length: number): Buffer {
    flush();
    const bytes = Buffer.alloc(length);
    if (length && fs.readSync(fd, bytes, 0, length, offset) < length)
      throw new Error(`${file} was cut short.`);
    return bytes;
  }

  return { append, read, flush, close: () => fs.closeSync(fd) };
}
