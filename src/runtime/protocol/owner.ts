/** This process among those that share a home. Record `id` beside work in progress, to learn later if it was cut short. */
export interface Owner {
  id: () => string;
  /** Exact even when a process id is reused, or belongs to another namespace. */
  isAlive: (id: string) => boolean;
}
