export const GET = () => Response.json({text: 'Polling at 41 per cent'})
