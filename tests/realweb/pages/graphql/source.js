import {Client, fetchExchange, gql} from "@urql/core";

const IDEAS = gql`query Ideas($after: Int) { ideas(after: $after) { nodes { id title } pageInfo { endCursor hasNextPage } } }`;
const COMMENTS = gql`query Comments($id: ID!) { comments(idea: $id, includeDeleted: false) { text voteCount } }`;
const ENDORSE = gql`mutation Endorse($id: ID!) { endorse(id: $id) { id } }`;
const TUNE_FEED = gql`mutation TuneFeed($id: ID!) { moreLikeThis(id: $id) { id } }`;

const client = new Client({url: "/graphql", exchanges: [fetchExchange], preferGetMethod: false});
const older = document.getElementById("older");
let after = 0;

function show({id, title}) {
  const card = document.createElement("article");
  card.innerHTML = `<h2>${title}</h2><button>Comments</button><button>Me too</button><button>Show more like this</button><p></p>`;
  const [comments, endorse, tune] = card.querySelectorAll("button");
  comments.onclick = async () => {
    const {data} = await client.query(COMMENTS, {id});
    card.querySelector("p").textContent = data.comments.map(comment => comment.text).join(" ");
  };
  endorse.onclick = () => client.mutation(ENDORSE, {id}).toPromise();
  tune.onclick = () => client.mutation(TUNE_FEED, {id}).toPromise();
  document.getElementById("ideas").append(card);
}

async function load() {
  const {data} = await client.query(IDEAS, {after});
  after = data.ideas.pageInfo.endCursor;
  older.hidden = !data.ideas.pageInfo.hasNextPage;
  data.ideas.nodes.forEach(show);
}

older.onclick = load;
load();
