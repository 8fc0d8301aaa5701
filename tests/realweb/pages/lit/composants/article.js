import {LitElement, html} from "lit";

customElements.define("journal-article", class extends LitElement {
  static properties = {numero: {}, article: {state: true}};

  async firstUpdated() {
    this.article = await (await fetch(`/api/articles/${this.numero}`)).json();
  }

  render() {
    return this.article && html`<h2>${this.article.titre}</h2><img src="/photos/${this.article.photo}.png" alt="">`;
  }
});
