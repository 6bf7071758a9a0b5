/** Apart from the schemas, so that the editor can check a name as it is typed without loading zod. */
export const SLUG = /^[a-z0-9][a-z0-9-]{0,39}$/;
export const SLUG_RULE = 'use up to 40 lower-case letters, digits and "-"';

export const SECRET_NAME = /^[A-Za-z_]\w{0,127}$/;
export const SECRET_NAME_RULE = 'use letters, digits and _';
