const get = async url => (await fetch(url)).json();

export default {
  props: ["year"],
  data: () => ({report: {}, table: {}, page: 1}),
  async created() {
    this.report = await get(`/api/report?year=${this.year}`);
  },
  watch: {
    page: {
      immediate: true,
      async handler(page) {
        this.table = await get(`/api/table?page=${page}`);
      },
    },
  },
  template: `
    <h1>{{ report.title }}</h1>
    <p v-for="n in report.chapters"><router-link :to="'/chapters/' + n">الفصل {{ n }}</router-link></p>
    <p>{{ table.text }}</p>
    <button aria-label="السابق" :disabled="page == 1" @click="page--">
      <svg width="16" height="16"><path d="M4 2l8 6-8 6z"/></svg>
    </button>
    <button aria-label="التالي" :disabled="page == 4" @click="page++">
      <svg width="16" height="16"><path d="M12 2l-8 6 8 6z"/></svg>
    </button>`,
};
