import os from 'node:os';
import path from 'node:path';
import type { Environment } from '../protocol/editor.ts';
import type { Places } from '../service/service.ts';

/** Where things are, for a bundle that runs from `dist/`. */
export function placesOf(env: Environment): Places & { env: Environment } {
  const userHome = os.homedir();
  const home = env.PLNT_HOME?.trim().replace(/^~(?=$|[\\/])/, () => userHome) || path.join(userHome, '.plnt');
  return {
    env: { ...env },
    home: path.resolve(home),
    root: path.dirname(__dirname),
    cwd: process.cwd(),
    userHome,
  };
}
