import * as z from 'zod';

/** Who may call: anyone, a tenant or the admin, the admin alone, or only the editor and the CLI. */
export type Access = 'public' | 'tenant' | 'admin' | 'local';

export interface Operation {
  access: Access;
  /** Method and path under `/v1`. `{t}` is the tenant; other names in braces are fields of the input. */
  route?: string;
  input: z.ZodObject;
  output: z.ZodType;
  /** What a streaming operation sends before it ends. */
  item?: z.ZodType;
}

export const TENANT = '/tenants/{t}';
export const SESSION = `${TENANT}/sessions/{session_id}`;

export const Nothing = z.object({});
export const InSession = z.object({ session_id: z.string() });
export const Limit = z.int().positive().optional();
