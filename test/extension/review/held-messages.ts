import { until } from '../../support/scratch.ts';

/**
 * Stands between a window and its extension host from the page's next load on, to delay what they tell each other
 * as a busy machine does. Returns `hold(direction, start)`: messages 'to window' or 'to host' wait in order, from
 * the first that matches `start` until `release`.
 */
export async function holdMessages(page) {
  let hold;
  const relay = (direction, from, to) =>
    from.onMessage((message) => {
      if (hold?.direction === direction && !hold.to && hold.start.test(String(message))) hold.to = to;
      if (hold?.to === to) hold.messages.push(message);
      else to.send(message);
    });
  await page.routeWebSocket(/./, (window) => {
    const host = window.connectToServer();
    relay('to host', window, host);
    relay('to window', host, window);
  });
  return (direction, start) => {
    hold = { direction, start, messages: [] };
    return {
      sees: (pattern) =>
        until(() => pattern.test(hold.messages.join('')), `a message like ${pattern}`, 120_000),
      release() {
        for (const message of hold.messages) hold.to.send(message);
        hold = undefined;
      },
    };
  };
}
