import * as z from 'zod';
import type { Signature } from '../rpc.ts';

/** Who may call: anyone, a tenant or the admin, the admin alone, a playground session's holder, or only the editor and the CLI. */
export type Access = 'public' | 'tenant' | 'admin' | 'visitor' | 'local';

export interface Operation {
  access: Access;
  /** Method and path under `/v1`. `{t}` is the tenant; other names in braces are fields of the input. */
  route?: string;
  /** Of a success. Without it, 200, or 204 when the output is `Nothing`. */
  status?: 201 | 202;
  /** The media type in which HTTP sends the output's `base64` as it is. */
  bytes?: string;
  /** It opens no tenant. Nor does a public operation. */
  scope?: 'host';
  input: z.ZodObject;
  output: z.ZodType;
  /** What a streaming operation sends before it ends. */
  item?: z.ZodType;
}

export type ApiOf<Table extends Record<string, Operation>> = {
  [N in keyof Table]: Signature<
    z.infer<Table[N]['input']>,
    z.infer<Table[N]['output']>,
    Table[N] extends { item: z.ZodType } ? z.infer<Table[N]['item']> : never
  >;
};

export const TENANT = '/tenants/{t}';
export const SESSION = `${TENANT}/sessions/{session_id}`;

export const Nothing = z.object({});
export const InSession = z.object({ session_id: z.string() });
export const Limit = z.int().positive().optional();
