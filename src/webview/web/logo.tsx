import type { VNode } from 'preact';

export function Logo({ suffix }: { suffix?: string }): VNode {
  return (
    <span class="logo">
      <svg
        viewBox="0 0 24 24"
        fill="none"
        stroke="currentColor"
        stroke-width="1.7"
        stroke-linecap="round"
        stroke-linejoin="round"
        aria-hidden="true"
      >
        <path d="M12 21.5V13c0-2 1.3-4 4.5-6M12 16.5c0-2-1.5-3.5-4.5-5M7.5 21.5h9" />
        <path d="M13.2 9.7C12 5.5 15.5 2.5 21.5 2.5c0 6-3.5 9-8.3 7.2ZM10.4 13.4C11 10 8 7.5 2.5 7.5c0 5 3.5 7.7 7.9 5.9Z" />
      </svg>
      plnt {suffix && <span>{suffix}</span>}
    </span>
  );
}
