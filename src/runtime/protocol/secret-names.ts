/** Which files are kept from agents by their name alone, unless the user includes them. */

const ENV_FILE = /^\.env(rc)?($|[._-])|\.env$/i;
const KEY_FILE =
  /\.(pem|key|p8|p12|pfx|ppk|jks|keystore)$|^id_(rsa|dsa|ecdsa|ed25519)(?!.*\.pub$)([_-][\w-]+)?$|^[._]netrc$|^\.(git-credentials|pgpass|pypirc)$/i;
const HARMLESS = /(^|[._-])(example|sample|template|tmpl|dist|defaults?|schema)([._-]|$)|\.d\.ts$/i;

export const isEnvFile = (name: string): boolean => ENV_FILE.test(name) && !HARMLESS.test(name);
export const isSecretName = (name: string): boolean => isEnvFile(name) || KEY_FILE.test(name);
