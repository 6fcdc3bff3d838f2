// Keeps user input across redraws, keeps question cards in position, and submits answers without a page load.
'use strict';

// drafts holds what the user has entered, by form ID and control name.
const drafts = new Map();
const getDraftKey = control => `${control.form.id} ${control.name}`;

addEventListener('input', ({target}) => {
  if (target.form?.method === 'post') drafts.set(getDraftKey(target), target.value);
});

// preserveInput calls redraw, and then restores the values and the focus of controls that it replaced or reset.
function preserveInput(redraw) {
  const focused = document.activeElement;
  const {id, selectionStart, selectionEnd} = focused ?? {};
  redraw();
  for (const control of document.querySelectorAll('form[method=post] .field :is(input, select, textarea)')) {
    const draft = drafts.get(getDraftKey(control));
    if (draft === undefined) continue;
    if (control.type === 'radio') {
      if (control.value === draft) control.checked = true;
    } else if (control.value !== draft && (!control.options || [...control.options].some(option => option.value === draft))) {
      control.value = draft;
    }
  }
  if (id && focused !== document.activeElement) {
    const replacement = document.getElementById(id);
    replacement?.focus({preventScroll: true});
    if (Number.isInteger(selectionStart)) replacement?.setSelectionRange?.(selectionStart, selectionEnd);
  }
}

// mergeQuestions updates a list of question cards, and never removes or reorders one: the card of another run would
// take its position under the pointer.
function mergeQuestions(list, latest, updateCard) {
  const latestCards = new Map([...latest.children].map(card => [card.id, card]));
  const after = Number(latest.dataset.after ?? -Infinity);
  const before = Number(latest.dataset.before ?? Infinity);
  for (const card of list.children) {
    const state = card.querySelector('.receipt').dataset.state;
    const deadline = Number(card.dataset.deadline);
    if (latestCards.has(card.id)) {
      updateCard(card, latestCards.get(card.id));
      latestCards.delete(card.id);
      if (state === 'absent') setCardState(card, 'open');
    } else if (after < deadline && deadline < before && (state ?? 'open') === 'open') {
      setCardState(card, 'absent', 'This question is no longer open.');
    }
  }
  list.append(...latestCards.values());
}

// setCardState takes open, sending, accepted, closed, or absent if the last redraw did not list the question.
function setCardState(card, state, message = '') {
  const receipt = card.querySelector('.receipt');
  receipt.dataset.state = state;
  receipt.textContent = message;
  card.querySelector('.reply')?.toggleAttribute('disabled', state !== 'open');
}

async function submitAnswer(card) {
  const body = new URLSearchParams(new FormData(card));
  setCardState(card, 'sending');
  let result;
  try {
    result = await (await fetch(card.action, {method: 'POST', body})).json();
  } catch {
    result = {state: 'open', message: 'Your answer may not have arrived: check that kubectl sluice ui is running, and send it again.'};
  }
  const isOpen = result.state === 'open';
  setCardState(card, result.state, isOpen ? '' : result.message);
  if (!isOpen) return;
  card.querySelector('.banner').textContent = result.message;
  if (result.fields) card.querySelector('.fields').innerHTML = result.fields;
  if (document.activeElement === document.body || card.contains(document.activeElement)) {
    card.querySelector('[aria-invalid], button')?.focus();
  }
}

addEventListener('submit', event => {
  if (!event.target.matches('.question')) return;
  event.preventDefault();
  submitAnswer(event.target);
});

// In an expanding field that holds one line, Enter submits as it does in an input element. A touch keyboard has no
// Shift+Enter, so there Enter always adds a line.
addEventListener('keydown', event => {
  const {target} = event;
  if (event.key !== 'Enter' || event.shiftKey || event.isComposing || !target.matches('textarea')) return;
  const isSingleLine = target.matches('.expanding') && !target.value.includes('\n') && !matchMedia('(pointer: coarse)').matches;
  if (isSingleLine || event.ctrlKey || event.metaKey) {
    event.preventDefault();
    target.form.requestSubmit(target.form.querySelector('button'));
  }
});
