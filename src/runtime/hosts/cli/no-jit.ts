// A command uses most schemas once, so compiling them costs more than it saves. This must run before any is made.
import { config } from 'zod';

config({ jitless: true });
