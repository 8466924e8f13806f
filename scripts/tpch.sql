select l_returnflag, l_linestatus, sum(l_quantity) units, sum(l_extendedprice) listed,
       sum({revenue}) discounted, sum({revenue} * (1 + l_tax)) charged, avg(l_quantity) usual_units,
       avg(l_extendedprice) usual_price, avg(l_discount) usual_discount, count(*) items
from lineitem
where l_shipdate <= date '1998-12-01' - interval '{days} days'
group by 1, 2 order by 1, 2;

select s_acctbal, s_name, n_name, p_partkey, p_mfgr, s_address, s_phone, s_comment
from part join partsupp on p_partkey = ps_partkey join supplier on s_suppkey = ps_suppkey
     join nation on n_nationkey = s_nationkey join region on r_regionkey = n_regionkey
where r_name = '{region}' and p_size = {size} and p_type like '%{metal}' and ps_supplycost = (
  select min(ps_supplycost)
  from partsupp join supplier on s_suppkey = ps_suppkey join nation on n_nationkey = s_nationkey
       join region on r_regionkey = n_regionkey
  where p_partkey = ps_partkey and r_name = '{region}')
order by 1 desc, 3, 2, 4 limit 100;

select l_orderkey, sum({revenue}) revenue, o_orderdate, o_shippriority
from lineitem join orders on o_orderkey = l_orderkey join customer on c_custkey = o_custkey
where c_mktsegment = '{segment}' and o_orderdate < {day} and l_shipdate > {day}
group by 1, 3, 4 order by 2 desc, 3, 1 limit 10;

select o_orderpriority, count(*) late
from orders
where o_orderdate >= {month} and o_orderdate < {month} + interval '3 months'
  and exists (select 1 from lineitem where o_orderkey = l_orderkey and l_receiptdate > l_commitdate)
group by 1 order by 1;

select n_name, sum({revenue}) revenue
from lineitem join orders on o_orderkey = l_orderkey join customer on c_custkey = o_custkey
     join supplier on s_suppkey = l_suppkey and s_nationkey = c_nationkey
     join nation on n_nationkey = s_nationkey join region on r_regionkey = n_regionkey
where r_name = '{region}' and o_orderdate >= {year} and o_orderdate < {year} + interval '1 year'
group by 1 order by 2 desc;

select sum(l_discount * l_extendedprice) gain
from lineitem
where l_shipdate >= {year} and l_shipdate < {year} + interval '1 year' and l_quantity < 24
  and l_discount between {discount} - 0.01 and {discount} + 0.01;

select origin.n_name origin, target.n_name target, extract(year from l_shipdate) shipped_in,
       sum({revenue}) revenue
from lineitem join supplier on s_suppkey = l_suppkey join orders on o_orderkey = l_orderkey
     join customer on c_custkey = o_custkey join nation origin on origin.n_nationkey = s_nationkey
     join nation target on target.n_nationkey = c_nationkey
where l_shipdate between date '1995-01-01' and date '1996-12-31'
  and ((origin.n_name = '{nation}' and target.n_name = '{neighbour}')
    or (origin.n_name = '{neighbour}' and target.n_name = '{nation}'))
group by 1, 2, 3 order by 1, 2, 3;

select extract(year from o_orderdate) ordered_in,
       sum(case origin.n_name when '{nation}' then {revenue} else 0 end) / sum({revenue}) market_share
from lineitem join part on p_partkey = l_partkey join supplier on s_suppkey = l_suppkey
     join orders on o_orderkey = l_orderkey join customer on c_custkey = o_custkey
     join nation target on target.n_nationkey = c_nationkey
     join region on r_regionkey = target.n_regionkey
     join nation origin on origin.n_nationkey = s_nationkey
where r_name = '{region}' and p_type = '{finish} {metal}'
  and o_orderdate between date '1995-01-01' and date '1996-12-31'
group by 1 order by 1;

select n_name, extract(year from o_orderdate) ordered_in,
       sum({revenue} - l_quantity * ps_supplycost) margin
from lineitem join part on p_partkey = l_partkey join supplier on s_suppkey = l_suppkey
     join partsupp on ps_partkey = l_partkey and ps_suppkey = l_suppkey
     join orders on o_orderkey = l_orderkey join nation on n_nationkey = s_nationkey
where p_name like '%{colour}%'
group by 1, 2 order by 1, 2 desc;

select c_custkey, c_name, sum({revenue}) revenue, c_acctbal, n_name, c_address, c_phone, c_comment
from lineitem join orders on o_orderkey = l_orderkey join customer on c_custkey = o_custkey
     join nation on n_nationkey = c_nationkey
where o_orderdate >= {month_of_returns} and o_orderdate < {month_of_returns} + interval '3 months' and l_returnflag = 'R'
group by 1, 2, 4, 5, 6, 7, 8 order by 3 desc, 1 limit 20;

select ps_partkey, sum(ps_availqty * ps_supplycost) stock
from partsupp join supplier on s_suppkey = ps_suppkey join nation on n_nationkey = s_nationkey
where n_name = '{nation}'
group by 1
having sum(ps_availqty * ps_supplycost) > (
  select sum(ps_availqty * ps_supplycost) * {share}
  from partsupp join supplier on s_suppkey = ps_suppkey join nation on n_nationkey = s_nationkey
  where n_name = '{nation}')
order by 2 desc, 1;

select l_shipmode,
       sum(case when o_orderpriority in ('1-URGENT', '2-HIGH') then 1 else 0 end) urgent,
       sum(case when o_orderpriority not in ('1-URGENT', '2-HIGH') then 1 else 0 end) other
from lineitem join orders on o_orderkey = l_orderkey
where l_shipmode in {modes} and l_commitdate < l_receiptdate and l_shipdate < l_commitdate
  and l_receiptdate >= {year} and l_receiptdate < {year} + interval '1 year'
group by 1 order by 1;

select order_count, count(*) customers
from (select count(o_orderkey) order_count
      from customer left join orders on c_custkey = o_custkey and o_comment not like '%{words}%'
      group by c_custkey) per_customer
group by 1 order by 2 desc, 1 desc;

select 100.00 * sum(case when p_type like 'PROMO%' then {revenue} else 0 end) / sum({revenue}) promotion
from lineitem join part on p_partkey = l_partkey
where l_shipdate >= {month} and l_shipdate < {month} + interval '1 month';

with sales as (
  select l_suppkey, sum({revenue}) revenue
  from lineitem
  where l_shipdate >= {month} and l_shipdate < {month} + interval '3 months'
  group by 1)
select s_suppkey, s_name, s_address, s_phone, revenue
from supplier join sales on l_suppkey = s_suppkey
where revenue = (select max(revenue) from sales)
order by 1;

select p_brand, p_type, p_size, count(distinct ps_suppkey) suppliers
from partsupp join part on p_partkey = ps_partkey
where p_size in ({sizes}) and p_brand <> '{brand0}' and p_type not like '{finish}%'
  and ps_suppkey not in (select s_suppkey from supplier where s_comment like '%Customer%Complaints%')
group by 1, 2, 3 order by 4 desc, 1, 2, 3;

select sum(l_extendedprice) / 7.0 per_year
from lineitem join part on p_partkey = l_partkey
where p_container = '{container}' and p_brand = '{brand0}'
  and l_quantity < (select avg(l_quantity) * 0.2 from lineitem where p_partkey = l_partkey);

select c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice, sum(l_quantity) units
from lineitem join orders on o_orderkey = l_orderkey join customer on c_custkey = o_custkey
where o_orderkey in (select l_orderkey from lineitem group by 1 having sum(l_quantity) > {large})
group by 1, 2, 3, 4, 5 order by 5 desc, 4, 3 limit 100;

select sum({revenue}) revenue
from lineitem, part
where (p_partkey = l_partkey and p_brand = '{brand0}' and p_size between 1 and 5
       and p_container in ('SM CASE', 'SM BOX', 'SM PACK', 'SM PKG')
       and l_quantity between {few0} and {few0} + 10
       and l_shipmode in ('AIR', 'AIR REG') and l_shipinstruct = 'DELIVER IN PERSON')
   or (p_partkey = l_partkey and p_brand = '{brand1}' and p_size between 1 and 10
       and p_container in ('MED BAG', 'MED BOX', 'MED PKG', 'MED PACK')
       and l_quantity between {few1} and {few1} + 10
       and l_shipmode in ('AIR', 'AIR REG') and l_shipinstruct = 'DELIVER IN PERSON')
   or (p_partkey = l_partkey and p_brand = '{brand2}' and p_size between 1 and 15
       and p_container in ('LG CASE', 'LG BOX', 'LG PACK', 'LG PKG')
       and l_quantity between {few2} and {few2} + 10
       and l_shipmode in ('AIR', 'AIR REG') and l_shipinstruct = 'DELIVER IN PERSON');

select s_name, s_address
from supplier join nation on n_nationkey = s_nationkey
where n_name = '{nation}' and s_suppkey in (
  select ps_suppkey from partsupp
  where ps_partkey in (select p_partkey from part where p_name like '{colour}%') and ps_availqty > (
    select sum(l_quantity) * 0.5 from lineitem
    where ps_partkey = l_partkey and ps_suppkey = l_suppkey
      and l_shipdate >= {year} and l_shipdate < {year} + interval '1 year'))
order by 1;

select s_name, count(*) waits
from lineitem a join supplier on s_suppkey = a.l_suppkey join orders on o_orderkey = a.l_orderkey
     join nation on n_nationkey = s_nationkey
where o_orderstatus = 'F' and a.l_receiptdate > a.l_commitdate and n_name = '{nation}'
  and exists (select 1 from lineitem b where b.l_orderkey = a.l_orderkey and b.l_suppkey <> a.l_suppkey)
  and not exists (select 1 from lineitem c
                  where c.l_orderkey = a.l_orderkey and c.l_suppkey <> a.l_suppkey
                    and c.l_receiptdate > c.l_commitdate)
group by 1 order by 2 desc, 1 limit 100;

select substr(c_phone, 1, 2) country, count(*) customers, sum(c_acctbal) funds
from customer
where substr(c_phone, 1, 2) in {codes}
  and c_acctbal > (select avg(c_acctbal) from customer
                   where c_acctbal > 0 and substr(c_phone, 1, 2) in {codes})
  and not exists (select 1 from orders where c_custkey = o_custkey)
group by 1 order by 1;
