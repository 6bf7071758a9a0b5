import { execFileSync } from 'node:child_process';

/** The command line of each running process that holds all of `texts`. */
export const processesWith = (...texts) =>
  execFileSync('ps', ['-A', '-ww', '-o', 'args='], { encoding: 'utf8' })
    .split('\n')
    .filter((line) => texts.every((text) => line.includes(text)));
