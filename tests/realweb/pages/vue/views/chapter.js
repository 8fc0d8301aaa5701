export default {
  props: ["n"],
  data: () => ({chapter: {}}),
  async created() {
    this.chapter = await (await fetch(`/api/chapter?n=${this.n}`)).json();
  },
  template: "<p>{{ chapter.text }}</p>",
};
