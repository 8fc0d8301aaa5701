import Link from 'next/link'; export default ({children}) => <html><body><nav>{[1, 2, 3].map(n => <Link key={n} href={`/issues/${n}`}>Issue {n} </Link>)}</nav>{children}</body></html>
