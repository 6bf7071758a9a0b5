import * as z from 'zod';
import { BundleError, BundleSummary, Config, InstallSummary } from '../bundles.ts';
import { Nothing, type Operation, TENANT } from './operation.ts';

export const BUNDLE_OPERATIONS = {
  list_bundles: {
    access: 'public',
    route: 'GET /bundles',
    input: Nothing,
    output: z.object({ bundles: z.array(BundleSummary), errors: z.array(BundleError) }),
  },
  list_installs: {
    access: 'tenant',
    route: `GET ${TENANT}/installs`,
    input: Nothing,
    output: z.object({ installs: z.array(InstallSummary), errors: z.array(BundleError) }),
  },
  /** Readies a slug or a folder to be run: installs it if need be, and lays `config` over what it has. */
  prepare_bundle: {
    access: 'local',
    input: z.object({ bundle: z.string(), config: Config.optional() }),
    output: InstallSummary,
  },
  set_secret: {
    access: 'tenant',
    route: `PUT ${TENANT}/secrets/{name}`,
    input: z.object({
      name: z.string().regex(/^[A-Za-z_]\w{0,127}$/, 'use letters, digits and _'),
      value: z.string().min(1),
    }),
    output: Nothing,
  },
} satisfies Record<string, Operation>;
