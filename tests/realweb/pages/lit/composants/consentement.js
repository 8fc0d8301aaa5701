import {LitElement, css, html} from "lit";

customElements.define("journal-consentement", class extends LitElement {
  static styles = css`
    :host { position: fixed; inset: 0; display: grid; place-items: center; background: #0008 }
    div { background: white; padding: 2em }`;

  render() {
    return html`
      <div role="dialog" aria-modal="true" aria-label="Vie privée">
        <p>Avec votre accord, nos partenaires et nous déposons des traceurs.</p>
        <button @click=${this.remove}>Continuer sans accepter</button>
        <button @click=${this.accept}>Tout accepter et fermer</button>
      </div>`;
  }

  accept() {
    this.remove();
    import("journal/article.js");
  }
});
