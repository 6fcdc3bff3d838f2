// The server renders every page. This script applies its live updates, and adds keyboard shortcuts and the theme switch.
'use strict';

const root = document.documentElement;
const maxLogLines = 5000;
let pageEvents = null;
let log = null;

if (localStorage.theme) root.dataset.theme = localStorage.theme;

// morphNode updates node in place to match latest, which preserves focus, selection, scroll position and input.
function morphNode(node, latest) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== latest.nodeValue) node.nodeValue = latest.nodeValue;
    return;
  }
  if (node.hasAttribute('data-keep') && latest.hasAttribute('data-keep')) return;
  const isUserControlled = name => name === 'open' && node.isToggledByUser;
  for (const {name} of [...node.attributes]) {
    if (!latest.hasAttribute(name) && !isUserControlled(name)) node.removeAttribute(name);
  }
  for (const {name, value} of latest.attributes) {
    if (node.getAttribute(name) !== value && !isUserControlled(name)) node.setAttribute(name, value);
  }
  if (node.matches('.questions')) mergeQuestions(node, latest, morphNode);
  else morphChildren(node, latest);
}

function morphChildren(parent, latest) {
  const getNodeKey = node => `${node.nodeName}#${node.id ?? ''}`;
  const unmatched = Map.groupBy(parent.childNodes, getNodeKey);
  const children = [...latest.childNodes].map(child => {
    const existing = unmatched.get(getNodeKey(child))?.shift();
    if (existing) morphNode(existing, child);
    return existing ?? child;
  });
  for (const node of [...unmatched.values()].flat()) node.remove();
  // Moving an element removes its focus, so the child that contains the focus is never moved.
  const anchor = children.findIndex(child => parent.contains(child) && child.contains(document.activeElement));
  let next = parent.firstChild;
  children.forEach((child, i) => {
    if (child === next || i === anchor) next = child.nextSibling;
    else parent.insertBefore(child, next);
  });
}

// subscribeToPage connects only while the tab is visible, because browsers limit the connections per host.
function subscribeToPage() {
  pageEvents?.close();
  if (!document.hidden && document.body.hasAttribute('data-live')) {
    pageEvents = new EventSource(location.href);
    pageEvents.onerror = () => root.classList.add('is-offline');
    pageEvents.addEventListener('page', event => {
      const latest = document.createElement('template');
      latest.innerHTML = JSON.parse(event.data);
      root.classList.remove('is-offline');
      preserveInput(() => morphChildren(document.body, latest.content));
      subscribeToLog();
    });
  }
  subscribeToLog();
}

function subscribeToLog() {
  const pane = document.hidden ? null : document.querySelector('[data-log]');
  if (pane === log?.pane) return;
  log?.events.close();
  log = null;
  if (!pane) return;

  const events = new EventSource(pane.dataset.log);
  let pendingLines = [];
  const flushLines = () => {
    const isAtEnd = pane.scrollHeight - pane.scrollTop - pane.clientHeight < 40;
    pane.append(...pendingLines.slice(-maxLogLines).map(createLogLine));
    const excess = pane.childElementCount - maxLogLines;
    if (excess > 0 || pendingLines.length > maxLogLines) {
      [...pane.children].slice(0, Math.max(excess, 0)).forEach(line => line.remove());
      pane.prepend(createLogLine({Note: true, Text: 'earlier lines are omitted: kubectl sluice logs prints them'}));
    }
    pendingLines = [];
    if (isAtEnd) pane.scrollTop = pane.scrollHeight;
  };
  events.onopen = () => pane.replaceChildren();
  events.addEventListener('line', event => {
    if (pendingLines.push(JSON.parse(event.data)) === 1) requestAnimationFrame(flushLines);
  });
  events.addEventListener('end', () => events.close());
  log = {pane, events};
}

function createLogLine({Text, Note}) {
  const line = document.createElement(Note ? 'em' : 'span');
  line.textContent = Text + '\n';
  return line;
}

function switchTheme() {
  const dark = root.dataset.theme ? root.dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  localStorage.theme = root.dataset.theme = dark ? 'light' : 'dark';
}

addEventListener('click', event => {
  if (event.target.closest('[data-theme-switch]')) switchTheme();
  const summary = event.target.closest('summary');
  if (summary) summary.parentElement.isToggledByUser = true;

  // Selecting a step changes the URL, but preserves the focus and the scroll position.
  const link = event.target.closest('[data-in-place]');
  if (link && document.body.hasAttribute('data-live') && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    history.pushState(null, '', link.getAttribute('href'));
    // In the one-column layout, the step's details are above the timeline.
    if (matchMedia('(max-width: 60rem)').matches) document.getElementById('step')?.scrollIntoView();
    subscribeToPage();
  }
});

addEventListener('submit', event => {
  const form = event.target;
  if (form.method !== 'post' || event.defaultPrevented) return;
  // A double click must not start two runs.
  if (root.classList.contains('is-sending') || form.dataset.confirm && !confirm(form.dataset.confirm)) event.preventDefault();
  else root.classList.add('is-sending');
});

// Shortcuts: g followed by a section's data-key opens that section, / focuses the search, and j and k move through a list.
let previousKey = '';
addEventListener('keydown', event => {
  if (event.key === 'Escape') root.classList.remove('is-sending');
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches('input, select, textarea')) return;
  const search = document.querySelector('[type=search]');
  if (previousKey === 'g') {
    document.querySelector(`[data-key="${CSS.escape(event.key)}"]`)?.click();
  } else if (event.key === '/' && search) {
    event.preventDefault();
    search.focus();
  } else if (event.key === 'j' || event.key === 'k') {
    const rows = [...document.querySelectorAll('a.name, a.lane')].filter(row => row.checkVisibility());
    rows[Math.max(rows.indexOf(document.activeElement) + (event.key === 'j' ? 1 : -1), 0)]?.focus();
  }
  previousKey = event.key;
});

addEventListener('pageshow', () => root.classList.remove('is-sending'));
addEventListener('DOMContentLoaded', () => {
  // After a refused form submission, a reload must load the page and not submit the form again.
  if (document.body.dataset.url) history.replaceState(null, '', document.body.dataset.url);
  subscribeToPage();
});
addEventListener('visibilitychange', subscribeToPage);
addEventListener('popstate', subscribeToPage);
