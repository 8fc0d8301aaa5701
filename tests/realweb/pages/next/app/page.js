import Image from 'next/image'; import Polls from './polls'; export default () => <main><p>{TEXT}</p><Image src='/team.png' width={600} height={400} alt=''/><Polls/></main>
