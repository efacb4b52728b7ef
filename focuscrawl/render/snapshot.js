// Run before a page's own scripts. It leaves `window.__focuscrawl` for tab.py to call.
(() => {
  const ROUTE = /^#(?:!\/?|\/)[^#/]/;
  let changes = 0;

  // These would open connections that are not requests, and so pass no guard.
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport"]) {
    delete window[name];
  }

  new MutationObserver(() => changes++).observe(document, {
    childList: true,
    characterData: true,
    subtree: true,
  });

  const address = (link) => {
    const url = new URL(link.href);
    const isHere = url.href.split("#")[0] === location.href.split("#")[0];
    // docsify writes a place within a page as ?id=.
    if (window.$docsify) url.hash = url.hash.replace(/\?id=[^&]*$/, "");
    return isHere && url.hash && !/^#[!/]/.test(url.hash) ? link.getAttribute("href") : url.href;
  };

  const isDropped = (node) =>
    node.localName === "noscript" ||
    (node.localName === "script" && !/json/i.test(node.type)) ||
    // One shell serves every route, and its canonical link speaks for none of them.
    (ROUTE.test(location.hash) &&
      node.matches?.("link[rel=canonical], meta[property='og:url']") &&
      !(node.href ?? node.content).includes("#"));

  // Into a document that runs nothing, with shadow trees in their hosts' place.
  const copy = (node, into) => {
    if (isDropped(node)) return;
    const twin = into.appendChild((into.ownerDocument ?? into).importNode(node));
    if (node instanceof HTMLAnchorElement && node.protocol.startsWith("http")) {
      twin.setAttribute("href", address(node));
    }
    twin.removeAttribute?.("onload");
    const slotted = node.assignedNodes?.() ?? [];
    for (const child of slotted.length ? slotted : (node.shadowRoot ?? node).childNodes) {
      copy(child, twin);
    }
  };

  const textLength = () => document.body?.innerText.length ?? 0;

  Object.defineProperty(window, "__focuscrawl", {
    value: {
      state: () => [changes, document.readyState !== "complete", textLength()],
      html: (most) => {
        const inert = document.implementation.createHTMLDocument();
        inert.documentElement.remove();
        copy(document.documentElement, inert);
        const marker = inert.createElement("meta");
        marker.name = "focuscrawl-rendered";
        marker.content = "1";
        (inert.head ?? inert.documentElement).prepend(marker);
        return inert.documentElement.outerHTML.slice(0, most + 1).toWellFormed();
      },
    },
  });
})();
